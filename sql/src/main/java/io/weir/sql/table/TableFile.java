package io.weir.sql.table;

import io.weir.lake.inventory.KeptFile;
import java.io.Serializable;

/** A committed file of a table. Its path is from the topic's folder. */
public record TableFile(String path, long rows, long bytes) implements Serializable {
    public static TableFile of(KeptFile file) {
        return new TableFile(file.path(), file.rows(), file.bytes());
    }
}
