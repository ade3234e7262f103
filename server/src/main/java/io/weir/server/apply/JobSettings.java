package io.weir.server.apply;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What a node was started with.
 *
 * @param run the job's id; absent for an agent
 */
public record JobSettings(@Nullable String run, Declaration submitted, int writeTasks, int maxTopics)
        implements Serializable {}
