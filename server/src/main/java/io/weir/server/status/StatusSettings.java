package io.weir.server.status;

import io.weir.lake.Limits;
import io.weir.lake.store.StoreLocation;
import java.io.Serializable;
import java.time.Duration;

/** What a status report needs of the configuration. */
public record StatusSettings(StoreLocation lake, Duration commitInterval, Limits limits) implements Serializable {}
