package io.weir.tests.query;

import io.weir.lake.store.Minio;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.EveryType;
import io.weir.sql.TestLake;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A lake with the table of every type twice: as it was first written, and merged. */
final class AwkwardLake implements AutoCloseable {
    static final List<String> TABLES = List.of("my_shop.things", "my_shop.compacted");

    final TestLake lake;
    private final Path agentFolder;
    private final String yaml;
    private WeirProcess agent;

    private AwkwardLake(StoreLocation location, Path agentFolder, String yaml, List<String> labels, String moreViews)
            throws IOException {
        String views = EveryType.VIEWS + EveryType.VIEWS.replace("things:", "compacted:") + moreViews;
        this.lake = EveryType.fill(new TestLake(location, views), labels);
        this.agentFolder = agentFolder;
        this.yaml = yaml;
        lake.mergeAndKeep("compacted");
        lake.idle(location instanceof StoreLocation.Bucket ? 200 : 0);
        new IcebergTables(lake.store).committed(TestLake.TOPIC);
    }

    static AwkwardLake inFolder(Path folder, List<String> labels, String moreViews) throws IOException {
        Path local = folder.resolve("the lake's");
        return new AwkwardLake(
                new StoreLocation.Folder(local.toString()),
                folder.resolve("agent"),
                "lake: " + local + "\n",
                labels,
                moreViews);
    }

    /** One in a folder, and one on S3 with a long history. */
    static List<AwkwardLake> both(Path folder, Minio minio, List<String> labels, String moreViews) throws IOException {
        String prefix = "a/" + folder.getFileName();
        return List.of(
                inFolder(folder, labels, moreViews),
                new AwkwardLake(
                        minio.location(prefix), folder.resolve("s3-agent"), minio.yaml(prefix), labels, moreViews));
    }

    WeirProcess agent() throws Exception {
        if (agent == null) {
            agent = new WeirProcess(agentFolder, "agent", yaml).start();
        }
        return agent;
    }

    String catalogUri() throws Exception {
        return "http://127.0.0.1:" + agent().httpPort() + "/iceberg";
    }

    @Override
    public void close() throws IOException, InterruptedException {
        if (agent != null) {
            agent.close();
        }
        lake.store.close();
    }
}
