package io.weir.job;

import io.weir.lake.commit.TopicBatch;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Tells Flink to move batches with their own serializer. */
final class TopicBatchType extends TypeInformation<TopicBatch> {
    static final TopicBatchType ANYWHERE = new TopicBatchType(new TopicBatchSerializer(null));

    private static final long serialVersionUID = 1L;

    private final TopicBatchSerializer serializer;

    TopicBatchType(TopicBatchSerializer serializer) {
        this.serializer = serializer;
    }

    @Override
    public TypeSerializer<TopicBatch> createSerializer(SerializerConfig config) {
        return serializer;
    }

    @Override
    public Class<TopicBatch> getTypeClass() {
        return TopicBatch.class;
    }

    @Override
    public boolean isBasicType() {
        return false;
    }

    @Override
    public boolean isTupleType() {
        return false;
    }

    @Override
    public boolean isKeyType() {
        return false;
    }

    @Override
    public int getArity() {
        return 1;
    }

    @Override
    public int getTotalFields() {
        return 1;
    }

    @Override
    public boolean canEqual(Object other) {
        return other instanceof TopicBatchType;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicBatchType type && serializer.equals(type.serializer);
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    @Override
    public String toString() {
        return "TopicBatch";
    }
}
