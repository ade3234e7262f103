package io.weir.job.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.server.auth.AuthSettings;
import io.weir.server.kafka.KafkaSettings;
import io.weir.server.transport.HostPort;
import io.weir.server.transport.TlsSettings;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code listen}, {@code http}, {@code kafka}, {@code auth} and {@code tls}. */
record DoorSections(
        HostPort grpc,
        HostPort http,
        @Nullable KafkaSettings kafka,
        AuthSettings auth,
        @Nullable TlsSettings tls,
        List<String> allowedOrigins) {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int KAFKA_PORT = 9092;
    private static final Pattern ADDRESS = Pattern.compile("(?:([\\w.-]+):|\\[([\\p{XDigit}:.]+)]:)?(\\d{1,5})");
    private static final Pattern LOOPBACK_HOST = Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|[0:]*:0*1");
    private static final Pattern ORIGIN =
            Pattern.compile("\\*|[a-z][a-z0-9+.-]*://([\\w.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?");

    static DoorSections read(YamlMap root) {
        Optional<YamlMap> listen =
                root.find("listen").map(node -> node.in("listen").map("grpc", "http", "kafka"));
        boolean decided = root.find("auth").isPresent();
        HostPort grpc = address(listen.flatMap(map -> map.find("grpc")), 16777, decided);
        HostPort http = address(listen.flatMap(map -> map.find("http")), 16778, decided);
        if (grpc.equals(http) && grpc.port() != 0) {
            throw listen.orElseThrow().error("http", "grpc and http are both " + grpc + ", and need a port each");
        }
        Optional<HostPort> kafka =
                listen.flatMap(map -> map.find("kafka")).map(node -> address(Optional.of(node), KAFKA_PORT, decided));
        if (kafka.filter(address -> address.port() != 0 && (address.equals(grpc) || address.equals(http)))
                .isPresent()) {
            throw listen.orElseThrow()
                    .error("kafka", "kafka needs a port of its own, and " + kafka.get() + " is taken");
        }
        Optional<YamlNode> advertise = root.find("kafka")
                .flatMap(node -> node.in("kafka").map("advertise").find("advertise"));
        if (advertise.isPresent() && kafka.isEmpty()) {
            throw advertise.get().error("kafka.advertise needs listen.kafka, which turns Kafka's port on");
        }
        return new DoorSections(
                grpc,
                http,
                kafka.map(address -> new KafkaSettings(
                                address, advertise.map(DoorSections::advertised).orElse(null)))
                        .orElse(null),
                root.find("auth").map(DoorSections::auth).orElse(AuthSettings.NONE),
                root.find("tls").map(DoorSections::tls).orElse(null),
                root.find("http")
                        .flatMap(node -> node.in("http").map("allowed_origins").find("allowed_origins"))
                        .map(list ->
                                list.list().stream().map(DoorSections::origin).toList())
                        .orElse(List.of()));
    }

    private static HostPort advertised(YamlNode node) {
        HostPort address = address(Optional.of(node), KAFKA_PORT, true);
        if (address.port() == 0 || !node.text().contains(":") || address.host().matches("[0.:]+")) {
            throw node.error(
                    "expected the host and port at which clients reach Weir, such as weir.example.com:9092, found \""
                            + node.text() + "\"");
        }
        return address;
    }

    private static String origin(YamlNode node) {
        String origin = node.text().toLowerCase(Locale.ROOT).replaceFirst("/$", "");
        if (!ORIGIN.matcher(origin).matches()) {
            throw node.error(
                    "expected an origin such as https://shop.example.com, with no path, or \"*\" for any; found \""
                            + node.text() + "\"");
        }
        // A browser leaves out the scheme's own port.
        return origin.replaceFirst("^(https://.*):443$|^(http://.*):80$", "$1$2");
    }

    private static HostPort address(Optional<YamlNode> given, int defaultPort, boolean authDecided) {
        if (given.isEmpty()) {
            return new HostPort(LOOPBACK, defaultPort);
        }
        YamlNode node = given.get();
        Matcher parts = ADDRESS.matcher(node.text());
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > 65_535) {
            throw node.error("expected host:port, such as " + LOOPBACK + ":" + defaultPort
                    + ", with a port up to 65535, found \"" + node.text() + "\"");
        }
        String host = parts.group(1) != null ? parts.group(1) : Objects.requireNonNullElse(parts.group(2), LOOPBACK);
        HostPort address = new HostPort(host, Integer.parseInt(parts.group(3)));
        if (!authDecided && !LOOPBACK_HOST.matcher(host).matches()) {
            throw node.error(address + " can be reached from other machines, so add tokens under \"auth\","
                    + " or write \"auth: none\" to let anyone in");
        }
        return address;
    }

    private static AuthSettings auth(YamlNode node) {
        if (node.isScalar()) {
            if (node.isNull() || !node.text().equalsIgnoreCase("none")) {
                throw node.error("auth: expected \"none\", or \"tokens\" with a list under it");
            }
            return AuthSettings.NONE;
        }
        YamlNode list = node.in("auth").map("tokens").require("tokens");
        Map<String, String> places = new HashMap<>();
        List<AuthSettings.Token> tokens = new ArrayList<>();
        for (YamlNode item : list.list()) {
            AuthSettings.Token token = token(item);
            String first = places.putIfAbsent(token.digest(), item.place());
            if (first != null) {
                throw item.error("this token is the same as the one at " + first + "; give it all its rights once");
            }
            tokens.add(token);
        }
        if (tokens.isEmpty()) {
            throw list.error("the list of tokens is empty; write \"auth: none\" to let anyone in");
        }
        return new AuthSettings(List.copyOf(tokens));
    }

    private static AuthSettings.Token token(YamlNode item) {
        YamlMap entry = item.map("token", "publish", "subscribe", "admin");
        YamlNode value = entry.require("token");
        // A secret that was read from a file often ends in a line feed.
        String secret = value.text().strip();
        if (value.isNull() || !secret.matches("\\p{Graph}+")) {
            throw value.error("a token must be printable ASCII with no spaces, and not empty");
        }
        AuthSettings.Token token = AuthSettings.Token.of(
                secret, topics(entry, "publish"), topics(entry, "subscribe"), topics(entry, "admin"));
        if (Stream.of(token.publish(), token.subscribe(), token.admin()).allMatch(Set::isEmpty)) {
            throw item.error("this token has no rights; list topics or \"*\" under publish, subscribe or admin");
        }
        return token;
    }

    private static Set<String> topics(YamlMap token, String right) {
        return token.find(right).map(YamlNode::list).orElse(List.of()).stream()
                .map(topic -> topic.as(name -> name.equals(AuthSettings.EVERY_TOPIC) ? name : TopicName.check(name)))
                .collect(Collectors.toSet());
    }

    private static TlsSettings tls(YamlNode node) {
        YamlMap tls = node.in("tls").map("certificate", "key");
        return new TlsSettings(
                pem(tls.require("certificate"), "CERTIFICATE", "a certificate in PEM form"),
                pem(
                        tls.require("key"),
                        "PRIVATE KEY",
                        "a private key in PKCS #8 PEM form with no password, which"
                                + " \"openssl pkcs8 -topk8 -nocrypt\" makes from other forms"),
                tls.require("certificate").path().toAbsolutePath().toString(),
                tls.require("key").path().toAbsolutePath().toString());
    }

    private static String pem(YamlNode node, String label, String expected) {
        if (node.text().contains("-----")) {
            throw node.error("expected the path of a PEM file, found its content");
        }
        Path file = node.path();
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(TlsSettings.MAX_PEM_BYTES), UTF_8);
            if (!text.contains("-----BEGIN " + label + "-----")) {
                throw node.error(file + " does not hold " + expected);
            }
            return text;
        } catch (IOException e) {
            throw node.error(FailureText.of(e));
        }
    }
}
