package io.weir.tests.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.server.status.StatusReport;
import io.weir.tests.support.Cli;
import io.weir.tests.support.WeirProcess;
import java.net.http.HttpResponse;
import java.util.stream.Collectors;

/** A Weir with a healthy topic, one whose optional view fails, and one that is held. */
final class Shop {
    static final String ADMIN = "admin-secret";
    static final String PUBLISHER = "publisher-secret";
    static final String READER = "reader-secret";
    static final String MARKUP = "<img src=x onerror=alert(1)>";
    static final String CONFIG = """
            commit_interval: 300ms
            limits: {message: 64KiB, log: 256KiB}
            auth:
              tokens:
                - {token: admin-secret, publish: ["*"], subscribe: ["*"], admin: ["*"]}
                - {token: publisher-secret, publish: [orders, refunds]}
                - {token: reader-secret, subscribe: [orders]}
            topics:
              orders:
                partitions: 1
                views:
                  large:
                    columns: [{name: total, type: long}, {name: at, type: timestamp}]
                    event_time: at
                    where: total >= 100
                  totals: {columns: [{name: total, type: string}], unique: {by: [total]}}
              payments:
                partitions: 1
                views:
                  amounts: {required: true, on_error: fail, columns: [{name: amount, type: long}]}
              refunds:
                partitions: 1
                views:
                  amounts: {on_error: fail, columns: [{name: amount, type: long}]}
            """;

    private Shop() {}

    /** Returns when all that can be committed is. */
    static void fill(WeirProcess weir) throws Exception {
        publish(weir, "orders", "{\"total\": 500}\n{\"total\": 5}\n{\"total\": 700}\n{\"total\": \"" + MARKUP + "\"}")
                .success();
        publish(weir, "refunds", "{\"amount\": 1}").success();
        publish(weir, "refunds", "{\"amount\": \"private\"}").success();
        publish(weir, "payments", "{\"amount\": 1}").success();
        assertThat(publish(weir, "payments", "{\"amount\": \"ten\"}").exitCode())
                .isOne();
    }

    static Cli publish(WeirProcess weir, String topic, String lines) {
        return weir.cli(lines, "publish", topic, "--wait", "--token", ADMIN);
    }

    static String get(WeirProcess weir, String path, String token) throws Exception {
        HttpResponse<String> response = weir.get(path, "Authorization", "Bearer " + token);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }

    static StatusReport status(WeirProcess weir, String token) throws Exception {
        return StatusReport.fromJson(get(weir, "/v1/status", token));
    }

    static StatusReport.Topic topic(StatusReport report, String name) {
        return report.topics().stream()
                .filter(topic -> topic.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    /** The message of each of a topic's problems of one kind. */
    static String problem(WeirProcess weir, String topic, StatusReport.Kind kind) throws Exception {
        return topic(status(weir, ADMIN), topic).problems().stream()
                .filter(problem -> problem.kind() == kind)
                .map(StatusReport.Problem::message)
                .collect(Collectors.joining("\n"));
    }
}
