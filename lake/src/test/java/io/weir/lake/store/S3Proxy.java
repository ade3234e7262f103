package io.weir.lake.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stands before an S3 server on 127.0.0.1, counts the requests, and gives each the fate that a test chooses. */
public final class S3Proxy implements AutoCloseable {
    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");
    private static final int END_OF_HEAD = 0x0d0a0d0a;

    private final int serverPort;
    private final ServerSocket listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Map<String, Integer> counts = new TreeMap<>();
    private volatile Function<Request, Fate> fates = request -> Fate.PASS;

    public S3Proxy(int serverPort) throws IOException {
        this.serverPort = serverPort;
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                threads.submit(() -> serve(client));
            }
        });
    }

    /** @param method as S3 bills it, so also {@code LIST} and {@code COPY} */
    public record Request(String method, String target, String head) {
        public Optional<String> header(String name) {
            return head.lines()
                    .filter(line -> line.toLowerCase(Locale.ROOT).startsWith(name.toLowerCase(Locale.ROOT) + ":"))
                    .map(line -> line.substring(name.length() + 1).strip())
                    .findFirst();
        }

        public boolean writesLog() {
            return method.equals("PUT") && target.contains("/log/");
        }
    }

    /** An error as S3 words it. Each header is a whole line. */
    public record Refusal(int status, String code, List<String> headers) {
        private static final Refusal SLOW_DOWN = new Refusal(503, "SlowDown", List.of());

        private byte[] replyTo(Request request) {
            String body = "<Error><Code>" + code + "</Code></Error>";
            StringBuilder reply = new StringBuilder("HTTP/1.1 " + status + " " + code + "\r\n");
            headers.forEach(header -> reply.append(header).append("\r\n"));
            reply.append("Content-Length: ").append(body.length()).append("\r\n\r\n");
            return (reply + (request.method().equals("HEAD") ? "" : body)).getBytes(ISO_8859_1);
        }
    }

    /** What happens to a request, after a delay. */
    public record Fate(Duration delay, Action action, Refusal refusal) {
        public static final Fate PASS = new Fate(Duration.ZERO, Action.PASS);

        public Fate(Duration delay, Action action) {
            this(delay, action, Refusal.SLOW_DOWN);
        }

        public static Fate refuse(int status, String code, String... headers) {
            return new Fate(Duration.ZERO, Action.REFUSE, new Refusal(status, code, List.of(headers)));
        }
    }

    public enum Action {
        PASS,
        /** Answers with an error, by default 503, and the server never hears of it. */
        REFUSE,
        /** Closes the connection, and the server never hears of it. */
        DROP,
        /** The server does the work, and the connection closes in place of its reply. */
        LOSE_REPLY
    }

    public String endpoint() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    public void behave(Function<Request, Fate> newFates) {
        fates = newFates;
    }

    public void heal() {
        behave(request -> Fate.PASS);
    }

    /** The requests since the last call, by method. Writes of the log are apart, as {@code PUT log}. */
    public synchronized Map<String, Integer> takeCounts() {
        Map<String, Integer> taken = new TreeMap<>(counts);
        counts.clear();
        return taken;
    }

    /** Lets all pass, and returns a list that grows by each request from now on. */
    public List<Request> watch() {
        List<Request> seen = new CopyOnWriteArrayList<>();
        behave(request -> {
            seen.add(request);
            return Fate.PASS;
        });
        return seen;
    }

    private synchronized void count(Request request) {
        counts.merge(request.writesLog() ? "PUT log" : request.method(), 1, Integer::sum);
    }

    /** A client sends its next request only after a reply, so replies need no parsing. */
    private Void serve(Socket client) throws IOException, InterruptedException {
        sockets.add(client);
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            AtomicBoolean loseReply = new AtomicBoolean();
            threads.submit(() -> copyReplies(server, client, loseReply));
            DataInputStream in = new DataInputStream(new BufferedInputStream(client.getInputStream()));
            while (true) {
                String head = readHead(in);
                Request request = parse(head);
                count(request);
                Fate fate = fates.apply(request);
                Thread.sleep(fate.delay().toMillis());
                Matcher length = LENGTH.matcher(head);
                byte[] body = new byte[length.find() ? Integer.parseInt(length.group(1)) : 0];
                in.readFully(body);
                switch (fate.action()) {
                    case DROP -> {
                        return null;
                    }
                    case REFUSE -> client.getOutputStream().write(fate.refusal().replyTo(request));
                    case PASS, LOSE_REPLY -> {
                        loseReply.set(fate.action() == Action.LOSE_REPLY);
                        server.getOutputStream().write(head.getBytes(ISO_8859_1));
                        server.getOutputStream().write(body);
                    }
                }
            }
        } finally {
            sockets.remove(client);
        }
    }

    private static String readHead(DataInputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        for (int lastFour = 0; lastFour != END_OF_HEAD; ) {
            int next = in.readUnsignedByte();
            head.append((char) next);
            lastFour = lastFour << 8 | next;
        }
        return head.toString();
    }

    private static Request parse(String head) {
        String[] words = head.split(" ", 3);
        boolean copy = head.toLowerCase(Locale.ROOT).contains("\nx-amz-copy-source:");
        boolean list = words[1].contains("list-type=");
        boolean delete = words[1].endsWith("?delete");
        return new Request(copy ? "COPY" : list ? "LIST" : delete ? "DELETE" : words[0], words[1], head);
    }

    private static Void copyReplies(Socket server, Socket client, AtomicBoolean loseReply) throws IOException {
        try (client) {
            byte[] buffer = new byte[16 << 10];
            InputStream in = server.getInputStream();
            for (int count = in.read(buffer); count > 0 && !loseReply.get(); count = in.read(buffer)) {
                client.getOutputStream().write(buffer, 0, count);
            }
            return null;
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
