package io.weir.views.type;

import java.io.Serializable;
import java.time.Instant;

/** The column that says when a row's event happened, and how long after that it may be ingested without being late. */
public record EventTime(String column, long latenessMillis) implements Serializable {
    /** How far a table is complete by event time, if it is so far by ingest time. */
    public Instant completeUntil(Instant ingestedUntil) {
        return ingestedUntil.minusMillis(latenessMillis);
    }
}
