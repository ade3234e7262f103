package io.weir.tests.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServerReflectionResponse;
import io.grpc.reflection.v1.ServiceResponse;
import io.grpc.stub.ClientCalls;
import io.weir.api.WeirClient;
import io.weir.lake.Lake;
import io.weir.lake.store.FolderStore;
import io.weir.tests.support.Certificate;
import io.weir.tests.support.Cli;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job behind tokens and TLS. Its agent asks for no token itself, so each refusal there is the owner's. */
class TokensIT {
    private static final String SHOP = "secret-of-the-shop";
    private static final String READER = "secret-of-the-reader";

    @TempDir
    static Path folder;

    private static Certificate certificate;
    private static WeirProcess job;
    private static WeirProcess agent;

    @BeforeAll
    static void start() throws Exception {
        certificate = Certificate.create(folder);
        String shared = "lake: " + folder.resolve("lake") + "\ncommit_interval: 300ms\n" + certificate.yaml();
        job = WeirProcess.run(folder.resolve("job"), shared + """
                auth:
                  tokens:
                    - {token: %s, publish: [orders]}
                    - {token: %s, subscribe: [orders]}
                """.formatted(SHOP, READER));
        agent = new WeirProcess(folder.resolve("agent"), "agent", shared).start();
    }

    @AfterAll
    static void stopAndLookForSecrets() throws Exception {
        job.close();
        agent.close();
        String key = Files.readAllLines(certificate.key()).get(1);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                if (Pattern.matches(".*/(lake/.*|logs/.*|out|err)", file.toString())) {
                    assertThat(new String(Files.readAllBytes(file), UTF_8))
                            .as("%s", file)
                            .doesNotContain(SHOP, READER, key);
                }
            }
        }
    }

    static Stream<WeirProcess> doors() {
        return Stream.of(job, agent);
    }

    private static WeirClient client(WeirProcess door, String token) throws IOException {
        WeirClient.Builder builder = WeirClient.builder(door.server()).tls(certificate.certificate());
        return (token == null ? builder : builder.token(token)).build();
    }

    private static Cli cli(WeirProcess door, String token, String... arguments) {
        Stream<String> credentials =
                Stream.of("--token", token, "--ca", certificate.certificate().toString());
        return door.cli(
                "{\"n\":1}", Stream.concat(Stream.of(arguments), credentials).toArray(String[]::new));
    }

    private static int https(WeirProcess door, String token, String method, String path) throws Exception {
        return exchange(door, token, method, path, method.equals("POST") ? "{\"n\":1}" : "")
                .statusCode();
    }

    private static HttpResponse<String> exchange(
            WeirProcess door, String token, String method, String path, String body) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + door.httpPort() + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        return HttpClient.newBuilder()
                .sslContext(certificate.trusting())
                .build()
                .send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("doors")
    void aTokenDoesWhatItMayAndNoMore(WeirProcess door) throws Exception {
        cli(door, SHOP, "publish", "orders", "--wait").success();
        assertThat(cli(door, READER, "subscribe", "orders", "--from", "earliest", "--max", "1")
                        .success())
                .isEqualTo("{\"n\":1}\n");
        assertThat(https(door, SHOP, "POST", "/v1/topics/orders/messages")).isEqualTo(200);

        assertThat(cli(door, READER, "publish", "orders").err()).contains("lacks the publish right on topic orders");
        assertThat(cli(door, SHOP, "subscribe", "orders").err()).contains("lacks the subscribe right");
        assertThat(cli(door, "guess", "publish", "orders").err()).contains("not one of this Weir's");
        assertThat(https(door, READER, "POST", "/v1/topics/orders/messages")).isEqualTo(403);
        assertThat(https(door, null, "POST", "/v1/topics/orders/messages")).isEqualTo(401);
        try (WeirClient reader = client(door, READER)) {
            assertThatThrownBy(() -> reader.subscriber("orders")
                            .group("g")
                            .maxDeliveries(1, "dead")
                            .open())
                    .hasMessageContaining("lacks the publish right on topic dead");
        }
    }

    @Test
    void aRefusedCallMakesNoTopic() throws Exception {
        assertThat(cli(job, SHOP, "publish", "other").exitCode()).isEqualTo(1);
        assertThat(new Lake(new FolderStore(folder.resolve("lake"))).topics().names())
                .doesNotContain("other");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/metrics", "/v1/status", "/iceberg/v1/config", "/v1/topics/orders/messages", "/nothing"})
    void everyRouteAsksForAToken(String path) throws Exception {
        assertThat(https(job, null, "GET", path)).isEqualTo(401);
        assertThat(https(job, "guess", "POST", path)).isEqualTo(401);
    }

    @Test
    void icebergsCatalogAnswersAsItsProtocolSays() throws Exception {
        assertThat(https(job, SHOP, "POST", "/v1/topics/orders/messages")).isEqualTo(200);
        String tokens = "/iceberg/v1/oauth/tokens";
        assertThat(exchange(
                                job,
                                null,
                                "POST",
                                tokens,
                                "grant_type=client_credentials&client_id=any&client_secret=" + READER)
                        .body())
                .contains("\"access_token\":\"" + READER + "\"", "\"token_type\":\"bearer\"");
        assertThat(exchange(job, null, "POST", tokens, "grant_type=client_credentials&client_secret=guess")
                        .body())
                .contains("\"error\":\"invalid_client\"")
                .doesNotContain("guess");
        assertThat(exchange(job, null, "POST", tokens, "grant_type=password").body())
                .contains("unsupported_grant_type");
        assertThat(exchange(job, null, "GET", "/iceberg/v1/config", "").body())
                .contains("\"type\":\"NotAuthorizedException\",\"code\":401");
        assertThat(exchange(job, READER, "POST", "/iceberg/v1/namespaces", "{}").body())
                .contains("read-only", "\"code\":405");
        assertThat(exchange(job, READER, "GET", "/iceberg/v1/namespaces/orders%1Fsales/tables/files", "")
                        .body())
                .contains("\"type\":\"NoSuchTableException\",\"code\":404");
        assertThat(https(job, READER, "HEAD", "/iceberg/v1/namespaces/orders")).isEqualTo(204);
        assertThat(https(job, READER, "HEAD", "/iceberg/v1/namespaces/nope")).isEqualTo(404);
    }

    /** The methods come from reflection, so that one added later is tried too. */
    @Test
    void everyMethodButHealthAsksForAToken() throws Exception {
        try (WeirClient known = client(job, READER);
                WeirClient stranger = client(job, null)) {
            List<String> methods = methods(known);
            assertThat(methods)
                    .contains(
                            "weir.v1.PublisherService/Publish",
                            "weir.relay.v1.RelayService/PublishBody",
                            "weir.v1.SubscriberService/ResetGroup");
            for (String method : methods.stream()
                    .filter(name -> !name.startsWith("grpc.health."))
                    .toList()) {
                MethodDescriptor.Marshaller<Empty> empty = ProtoUtils.marshaller(Empty.getDefaultInstance());
                MethodDescriptor<Empty, Empty> unary = MethodDescriptor.newBuilder(empty, empty)
                        .setType(MethodDescriptor.MethodType.UNARY)
                        .setFullMethodName(method)
                        .build();
                assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(
                                stranger.channel(), unary, CallOptions.DEFAULT, Empty.getDefaultInstance()))
                        .as(method)
                        .matches(failure -> Status.fromThrowable(failure).getCode() == Status.Code.UNAUTHENTICATED);
            }
            assertThat(HealthGrpc.newBlockingStub(stranger.channel())
                            .check(HealthCheckRequest.getDefaultInstance())
                            .getStatus())
                    .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);
            assertThat(https(job, null, "GET", "/healthz")).isEqualTo(200);
        }
    }

    private static List<String> methods(WeirClient client) throws Exception {
        var reflection =
                ServerReflectionGrpc.newBlockingV2Stub(client.channel()).serverReflectionInfo();
        reflection.write(
                ServerReflectionRequest.newBuilder().setListServices("").build());
        List<String> methods = new ArrayList<>();
        for (ServiceResponse service :
                reflection.read().getListServicesResponse().getServiceList()) {
            reflection.write(ServerReflectionRequest.newBuilder()
                    .setFileContainingSymbol(service.getName())
                    .build());
            ServerReflectionResponse response = reflection.read();
            FileDescriptorProto file = FileDescriptorProto.parseFrom(
                    response.getFileDescriptorResponse().getFileDescriptorProto(0));
            file.getServiceList()
                    .forEach(described -> described
                            .getMethodList()
                            .forEach(method -> methods.add(
                                    file.getPackage() + "." + described.getName() + "/" + method.getName())));
        }
        return methods;
    }
}
