package io.weir.tests.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stands before an S3 server on 127.0.0.1, counts the requests, and gives each the fate that a test chooses. */
final class S3Proxy implements AutoCloseable {
    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");
    private static final int END_OF_HEAD = 0x0d0a0d0a;
    private static final String SLOW_DOWN = "<Error><Code>SlowDown</Code></Error>";

    private final int serverPort;
    private final ServerSocket listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Map<String, Integer> counts = new TreeMap<>();
    private volatile Function<Request, Fate> fates = request -> Fate.PASS;

    S3Proxy(int serverPort) throws IOException {
        this.serverPort = serverPort;
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                threads.submit(() -> serve(client));
            }
        });
    }

    /** @param method as S3 bills it, so also {@code LIST} and {@code COPY} */
    record Request(String method, String target) {
        boolean writesLog() {
            return method.equals("PUT") && target.contains("/log/");
        }
    }

    /** What happens to a request, after a delay. */
    record Fate(Duration delay, Action action) {
        static final Fate PASS = new Fate(Duration.ZERO, Action.PASS);
    }

    enum Action {
        PASS,
        /** Answers 503, and the server never hears of it. */
        REFUSE,
        /** Closes the connection, and the server never hears of it. */
        DROP,
        /** The server does the work, and the connection closes in place of its reply. */
        LOSE_REPLY
    }

    String endpoint() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    void behave(Function<Request, Fate> newFates) {
        fates = newFates;
    }

    void heal() {
        behave(request -> Fate.PASS);
    }

    /** The requests since the last call, by method. Writes of the log are apart, as {@code PUT log}. */
    synchronized Map<String, Integer> takeCounts() {
        Map<String, Integer> taken = new TreeMap<>(counts);
        counts.clear();
        return taken;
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
                    case REFUSE -> client.getOutputStream().write(refusal(request));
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
        return new Request(copy ? "COPY" : list ? "LIST" : delete ? "DELETE" : words[0], words[1]);
    }

    private static byte[] refusal(Request request) {
        return ("HTTP/1.1 503 Slow Down\r\nContent-Length: " + SLOW_DOWN.length() + "\r\n\r\n"
                        + (request.method().equals("HEAD") ? "" : SLOW_DOWN))
                .getBytes(ISO_8859_1);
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
