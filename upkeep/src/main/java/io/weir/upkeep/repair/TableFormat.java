package io.weir.upkeep.repair;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.audit.LakeAudit;
import io.weir.upkeep.audit.RowCounter;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.parquet.RawReader;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;

/** What a repair needs to know of the files that are made from segments. */
public interface TableFormat extends RowCounter, RawMessages.FileFormat, DerivedFiles.Factory, MergeWriter.Factory {
    /** Definitions under which a file's table is a topic's only output: each that it may have been written under, latest first. */
    List<TopicDefinition> definitionsOf(KeptFile file, List<TopicDefinition> latestFirst);

    static TableFormat parquet(LongSupplier rowBytes) {
        TableFiles writers = new TableFiles(rowBytes);
        return new TableFormat() {
            @Override
            public List<TopicDefinition> definitionsOf(KeptFile file, List<TopicDefinition> latestFirst) {
                Map<JsonNode, TopicDefinition> distinct = new LinkedHashMap<>();
                latestFirst.stream()
                        .takeWhile(whole -> whole.removedAt() == null)
                        .map(whole ->
                                Tables.withOnly(whole, file.view(), Objects.requireNonNullElse(file.version(), 0)))
                        .filter(alone -> file.view() == null
                                || !Tables.of(alone).active().isEmpty())
                        .forEach(alone -> distinct.putIfAbsent(alone.tables(), alone));
                return List.copyOf(distinct.values());
            }

            @Override
            public long rows(Store store, String path, long bytes) throws IOException {
                return LakeAudit.rows(store, path, bytes);
            }

            @Override
            public BatchReader open(Store store, String path, long bytes, SegmentRange range) throws IOException {
                return new RawReader(store, path, bytes, range);
            }

            @Override
            public MergeWriter merge(TopicDefinition definition, KeptFile like, boolean mustSort, Staging staging)
                    throws IOException {
                return writers.merge(definition, like, mustSort, staging);
            }

            @Override
            public DerivedFiles start(TopicDefinition definition, int partition, Staging staging) {
                return writers.start(definition, partition, staging);
            }
        };
    }
}
