package io.weir.tests.kafka;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;

/** Sends requests exactly as they are given, which no client does. */
final class RawConnection implements AutoCloseable {
    private final Socket socket;
    private final Deque<RequestHeader> unanswered = new ArrayDeque<>();
    private int correlation;

    RawConnection(String address) throws IOException {
        socket = new Socket("127.0.0.1", Integer.parseInt(address.substring(address.indexOf(':') + 1)));
        socket.setSoTimeout(120_000);
    }

    <T extends ApiMessage> T call(ApiMessage request, int version) throws IOException {
        send(request, version);
        return receive();
    }

    void send(ApiMessage request, int version) throws IOException {
        RequestHeader header =
                new RequestHeader(ApiKeys.forId(request.apiKey()), (short) version, "raw", correlation++);
        ByteBuffer bytes = RequestUtils.serialize(header.data(), header.headerVersion(), request, (short) version);
        write(ByteBuffer.allocate(4 + bytes.remaining())
                .putInt(bytes.remaining())
                .put(bytes)
                .array());
        if (!(request instanceof ProduceRequestData produce && produce.acks() == 0)) {
            unanswered.add(header);
        }
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    byte[] readFrame() throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        return in.readNBytes(in.readInt());
    }

    @SuppressWarnings("unchecked")
    <T extends ApiMessage> T receive() throws IOException {
        return (T) AbstractResponse.parseResponse(ByteBuffer.wrap(readFrame()), unanswered.remove())
                .data();
    }

    /** Waits for the next byte. */
    boolean isClosedByPeer() throws IOException {
        try {
            return socket.getInputStream().read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    ProduceResponseData.PartitionProduceResponse append(String topic, int partition, MemoryRecords records)
            throws IOException {
        return this.<ProduceResponseData>call(Requests.produce(topic, partition, records), 9)
                .responses()
                .iterator()
                .next()
                .partitionResponses()
                .get(0);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
