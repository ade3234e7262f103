package io.weir.job;

import java.util.ServiceLoader;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;

/**
 * Flink's own loader unpacks its RPC system into a new file at each start, so those classes could never be saved for the next.
 * Only the command line registers this one.
 */
public final class ClassPathRpcLoader implements RpcSystemLoader {
    /** The lowest goes first, and Flink's has 0. */
    @Override
    public int getLoadPriority() {
        return -1;
    }

    @Override
    public RpcSystem loadRpcSystem(Configuration config) {
        return ServiceLoader.load(RpcSystem.class).findFirst().orElseThrow();
    }
}
