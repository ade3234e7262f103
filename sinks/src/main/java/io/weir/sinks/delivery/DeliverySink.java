package io.weir.sinks.delivery;

import io.weir.connector.SharedResource;
import io.weir.lake.commit.TopicBatch;
import java.io.IOException;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Hands the job's batches to this JVM's subscribers. It has no state, and never holds the job back. */
public final class DeliverySink implements Sink<TopicBatch> {
    private static final long serialVersionUID = 1L;

    private final SharedResource<DeliveryService> deliveries;

    public DeliverySink(SharedResource<DeliveryService> deliveries) {
        this.deliveries = deliveries;
    }

    @Override
    public SinkWriter<TopicBatch> createWriter(WriterInitContext context) throws IOException {
        return new Writer(deliveries.acquire());
    }

    private record Writer(SharedResource.Lease<DeliveryService> lease) implements SinkWriter<TopicBatch> {
        @Override
        public void write(TopicBatch batch, Context context) {
            lease.value().accept(batch);
        }

        @Override
        public void flush(boolean endOfInput) {}

        @Override
        public void close() {
            lease.close();
        }
    }
}
