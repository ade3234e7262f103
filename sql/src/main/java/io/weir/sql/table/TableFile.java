package io.weir.sql.table;

import java.io.Serializable;

/** A committed file of a table. Its path is from the topic's folder. */
public record TableFile(String path, long rows, long bytes) implements Serializable {}
