package io.weir.server.seaweed;

import io.weir.api.From;
import io.weir.api.seaweed.Agent.SubscribeRecordRequest.InitSubscribeRecordRequest;
import io.weir.api.seaweed.Schema;
import io.weir.api.v1.Start;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Where a SeaweedMQ subscriber asks to start. */
final class OffsetTypes {
    private OffsetTypes() {}

    static boolean resumes(InitSubscribeRecordRequest init) {
        return init.getOffsetType() == Schema.OffsetType.RESUME_OR_EARLIEST
                || init.getOffsetType() == Schema.OffsetType.RESUME_OR_LATEST;
    }

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    static Start start(InitSubscribeRecordRequest init, int partitions) {
        return switch (init.getOffsetType()) {
            case RESUME_OR_EARLIEST, RESET_TO_EARLIEST -> From.earliest();
            case RESUME_OR_LATEST, RESET_TO_LATEST -> From.latest();
            case EXACT_TS_NS -> From.time(Instant.EPOCH.plusNanos(nanos(init)));
            case EXACT_OFFSET, RESET_TO_OFFSET -> From.offsets(offsets(init, partitions));
            case UNRECOGNIZED -> throw new IllegalArgumentException("unknown offset_type " + init.getOffsetTypeValue());
        };
    }

    private static long nanos(InitSubscribeRecordRequest init) {
        return init.getOffsetTsNs() != 0
                ? init.getOffsetTsNs()
                : init.getPartitionOffsetsList().stream()
                        .mapToLong(Schema.PartitionOffset::getStartTsNs)
                        .min()
                        .orElse(0);
    }

    private static Map<Integer, Long> offsets(InitSubscribeRecordRequest init, int partitions) {
        if (init.getPartitionOffsetsCount() == 0) {
            throw new IllegalArgumentException(init.getOffsetType() + " needs partition_offsets");
        }
        Map<Integer, Long> offsets = new HashMap<>();
        for (Schema.PartitionOffset offset : init.getPartitionOffsetsList()) {
            int share = Math.max(1, offset.getPartition().getRingSize() / partitions);
            offsets.put(offset.getPartition().getRangeStart() / share, offset.getStartOffset());
        }
        return offsets;
    }
}
