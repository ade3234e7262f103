package io.weir.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;

/** An HTTP publish of one message, whose body arrives only as the test sends it. */
public final class SlowUpload implements AutoCloseable {
    private final Socket socket;

    public SlowUpload(WeirProcess weir, String topic) throws IOException {
        this(weir, topic, "");
    }

    /** Returns once the server has begun to read the body. */
    public static SlowUpload underWay(WeirProcess weir, String topic) throws IOException {
        return new SlowUpload(weir, topic, "Expect: 100-continue\r\n");
    }

    private SlowUpload(WeirProcess weir, String topic, String header) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), weir.httpPort());
        write("POST /v1/topics/" + topic + "/messages HTTP/1.1\r\nHost: weir\r\nTransfer-Encoding: chunked\r\n" + header
                + "\r\n");
        if (!header.isEmpty()) {
            assertThat(answer()).contains(" 100 ");
        }
        send("{\"s\":\"slow");
    }

    /** Returns the status line. */
    public String finish() throws IOException {
        send("\"}");
        send("");
        return answer();
    }

    public String answer() throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }

    private void send(String chunk) throws IOException {
        write(Integer.toHexString(chunk.length()) + "\r\n" + chunk + "\r\n");
    }

    private void write(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
