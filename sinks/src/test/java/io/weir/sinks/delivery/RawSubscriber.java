package io.weir.sinks.delivery;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.SubscribeAck;
import io.weir.api.v1.SubscribeNack;
import io.weir.api.v1.SubscribeOpened;
import io.weir.api.v1.SubscribeRequest;
import io.weir.api.v1.SubscribeResponse;
import io.weir.api.v1.SubscriberServiceGrpc;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A Subscribe stream that reads only when the test asks. */
final class RawSubscriber {
    private final ClientCall<SubscribeRequest, SubscribeResponse> call;
    private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
    private final Deque<Delivery> deliveries = new ArrayDeque<>();

    RawSubscriber(Channel channel, OpenSubscribe open) {
        call = channel.newCall(SubscriberServiceGrpc.getSubscribeMethod(), CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(SubscribeResponse response) {
                        events.add(response);
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        events.add(status);
                    }
                },
                new Metadata());
        send(SubscribeRequest.newBuilder().setOpen(open));
    }

    private Object event() throws InterruptedException {
        call.request(1);
        return requireNonNull(events.poll(60, TimeUnit.SECONDS), "the server said nothing");
    }

    SubscribeResponse response(SubscribeResponse.KindCase kind) throws InterruptedException {
        Object event = event();
        assertThat(event)
                .isInstanceOfSatisfying(
                        SubscribeResponse.class,
                        response -> assertThat(response.getKindCase())
                                .as("%s", response)
                                .isEqualTo(kind));
        return (SubscribeResponse) event;
    }

    SubscribeOpened opened() throws InterruptedException {
        return response(SubscribeResponse.KindCase.OPENED).getOpened();
    }

    /** Waits for the stream to open. */
    RawSubscriber open() throws InterruptedException {
        opened();
        return this;
    }

    List<Long> recalled() throws InterruptedException {
        return response(SubscribeResponse.KindCase.RECALLED).getRecalled().getIdsList();
    }

    Delivery next() throws InterruptedException {
        if (deliveries.isEmpty()) {
            deliveries.addAll(
                    response(SubscribeResponse.KindCase.BATCH).getBatch().getDeliveriesList());
        }
        return deliveries.remove();
    }

    List<Delivery> take(int count) throws InterruptedException {
        List<Delivery> taken = new ArrayList<>();
        while (taken.size() < count) {
            taken.add(next());
        }
        return taken;
    }

    /** Takes deliveries, and acknowledges each batch of them. */
    List<Delivery> consume(int count) throws InterruptedException {
        List<Delivery> taken = new ArrayList<>();
        for (int acknowledged = 0; taken.size() < count; ) {
            taken.add(next());
            if (deliveries.isEmpty() || taken.size() == count) {
                ack(taken.subList(acknowledged, taken.size()));
                acknowledged = taken.size();
            }
        }
        return taken;
    }

    void ack(Delivery... done) {
        ack(List.of(done));
    }

    void ack(List<Delivery> done) {
        send(SubscribeRequest.newBuilder()
                .setAck(SubscribeAck.newBuilder()
                        .addAllIds(done.stream().map(Delivery::getId).toList())));
    }

    void nack(Delivery failed, long delayMillis) {
        send(SubscribeRequest.newBuilder()
                .setNack(SubscribeNack.newBuilder()
                        .setId(failed.getId())
                        .setDelayMillis(delayMillis)
                        .setReason("no luck")));
    }

    void send(SubscribeRequest.Builder request) {
        call.sendMessage(request.build());
    }

    /** Half-closes, and returns the deliveries that the test had not taken. */
    List<Delivery> leave() throws InterruptedException {
        call.halfClose();
        assertThat(end()).matches(Status::isOk);
        return List.copyOf(deliveries);
    }

    Status end() throws InterruptedException {
        while (true) {
            Object event = event();
            if (event instanceof Status status) {
                return status;
            }
            deliveries.addAll(((SubscribeResponse) event).getBatch().getDeliveriesList());
        }
    }

    void die() {
        call.cancel("the test kills this member", null);
    }

    static List<String> texts(List<Delivery> deliveries) {
        return deliveries.stream().map(RawSubscriber::text).toList();
    }

    static String text(Delivery delivery) {
        return delivery.getPayload().toStringUtf8();
    }
}
