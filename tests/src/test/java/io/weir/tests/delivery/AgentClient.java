package io.weir.tests.delivery;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A SeaweedMQ client that knows only the descriptors that it is given. Requests are in protobuf's text format. */
final class AgentClient {
    /** A field of every type, with scalars also inside a list and a record. */
    static final String EVERY_TYPE = Stream.of(
                            "BOOL",
                            "INT32",
                            "INT64",
                            "FLOAT",
                            "DOUBLE",
                            "BYTES",
                            "STRING",
                            "TIMESTAMP",
                            "DATE",
                            "DECIMAL",
                            "TIME")
                    .map(type -> field("a_" + type.toLowerCase(Locale.ROOT), type))
                    .collect(Collectors.joining())
            + """
            fields {name: 'a_list' type {list_type {element_type {scalar_type: DECIMAL}}}}
            fields {name: 'a_record' type {record_type {fields {name: 'at' type {scalar_type: TIMESTAMP}}}}}
            """;

    /** All but {@code a_int64}, which numbers the records. */
    static final String EVERY_VALUE = """
            fields {key: 'a_bool' value {bool_value: true}}
            fields {key: 'a_int32' value {int32_value: -2147483648}}
            fields {key: 'a_float' value {float_value: 0.1}}
            fields {key: 'a_double' value {double_value: -1.5e300}}
            fields {key: 'a_bytes' value {bytes_value: '\\000\\377'}}
            fields {key: 'a_string' value {string_value: 'Z\\303\\274rich\\n'}}
            fields {key: 'a_timestamp' value {timestamp_value {timestamp_micros: -1 is_utc: true}}}
            fields {key: 'a_date' value {date_value {days_since_epoch: 20513}}}
            fields {key: 'a_decimal' value {decimal_value {value: '\\317\\314' precision: 10 scale: 2}}}
            fields {key: 'a_time' value {time_value {time_micros: 86399999999}}}
            fields {key: 'a_list' value {list_value {values {decimal_value {value: '\\001' precision: 19 scale: 18}} values {}}}}
            fields {key: 'a_record' value {record_value {fields {key: 'at' value {timestamp_value {timestamp_micros: 60000000}}}}}}
            """;

    private final Descriptors.ServiceDescriptor service;
    private final Channel channel;

    AgentClient(Descriptors.FileDescriptor file, Channel channel) {
        this.service = file.findServiceByName("SeaweedMessagingAgent");
        this.channel = channel;
    }

    static String field(String name, String scalarType) {
        return "fields {name: '" + name + "' type {scalar_type: " + scalarType + "}}\n";
    }

    static Object get(Message message, String field) {
        return message.getField(message.getDescriptorForType().findFieldByName(field));
    }

    Message startSession(String topic, String fields) throws IOException {
        Message request = request(
                "StartPublishSession",
                "topic {namespace: 'ns' name: '" + topic + "'} partition_count: 2 record_type {" + fields + "}");
        return ClientCalls.blockingUnaryCall(channel, method("StartPublishSession"), CallOptions.DEFAULT, request);
    }

    /** Opens a stream as the stock client does, with a request that has only the session's id. */
    Call publish(String topic, String fields) throws Exception {
        Message session = startSession(topic, fields);
        assertThat(get(session, "error")).isEqualTo("");
        return new Call("PublishRecord").send("session_id: " + get(session, "session_id"));
    }

    Call subscribe(String topic, String settings) throws Exception {
        return new Call("SubscribeRecord")
                .send("init {topic {namespace: 'ns' name: '" + topic + "'} " + settings + "}");
    }

    Message request(String method, String text) throws IOException {
        Message.Builder request =
                DynamicMessage.newBuilder(service.findMethodByName(method).getInputType());
        TextFormat.merge(text, request);
        return request.build();
    }

    private MethodDescriptor<Message, Message> method(String name) {
        Descriptors.MethodDescriptor method = service.findMethodByName(name);
        return MethodDescriptor.newBuilder(marshaller(method.getInputType()), marshaller(method.getOutputType()))
                .setType(
                        method.isClientStreaming()
                                ? MethodDescriptor.MethodType.BIDI_STREAMING
                                : MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(service.getFullName() + "/" + name)
                .build();
    }

    private static MethodDescriptor.Marshaller<Message> marshaller(Descriptor type) {
        return ProtoUtils.marshaller(DynamicMessage.getDefaultInstance(type));
    }

    /** A stream that reads nothing until it is asked to. */
    final class Call {
        private final String name;
        private final ClientCall<Message, Message> call;
        private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
        private final Semaphore ready = new Semaphore(0);
        private int requested;

        Call(String name) {
            this.name = name;
            this.call = channel.newCall(method(name), CallOptions.DEFAULT);
            call.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onMessage(Message response) {
                            events.add(response);
                        }

                        @Override
                        public void onReady() {
                            ready.release();
                        }

                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            events.add(status);
                        }
                    },
                    new Metadata());
        }

        Call send(String text) throws Exception {
            return send(request(name, text));
        }

        Call send(Message request) throws InterruptedException {
            while (!call.isReady()) {
                assertThat(ready.tryAcquire(2, TimeUnit.MINUTES))
                        .as("the server takes more, after %s", events)
                        .isTrue();
            }
            call.sendMessage(request);
            return this;
        }

        Call halfClose() {
            call.halfClose();
            return this;
        }

        private Object event() throws InterruptedException {
            if (requested-- == 0) {
                call.request(100);
                requested = 99;
            }
            return requireNonNull(events.poll(2, TimeUnit.MINUTES), "the server said nothing");
        }

        Message next() throws InterruptedException {
            Object event = event();
            if (event instanceof Status status) {
                throw status.asRuntimeException();
            }
            return (Message) event;
        }

        /** Half-closes, and reads to the end, which must be a good one. */
        List<Message> finish() throws InterruptedException {
            call.halfClose();
            List<Message> responses = new ArrayList<>();
            Object event = event();
            for (; event instanceof Message response; event = event()) {
                responses.add(response);
            }
            assertThat((Status) event).matches(Status::isOk);
            return responses;
        }
    }
}
