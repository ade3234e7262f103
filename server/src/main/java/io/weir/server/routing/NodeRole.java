package io.weir.server.routing;

/** Where a front door runs. */
public enum NodeRole {
    /** In the one JVM of an embedded job, which owns every topic. */
    EMBEDDED,
    /** In a task manager. Another on the same machine may have taken the configured ports. */
    CLUSTER,
    /** Outside the job. It owns no topic. */
    AGENT
}
