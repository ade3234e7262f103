package io.weir.cli;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;
import org.apache.flink.runtime.rpc.pekko.PekkoRpcSystem;

/** Flink's own loader unpacks its RPC system into a new file at each start, so those classes could never be saved for the next. */
public final class ClassPathRpcLoader implements RpcSystemLoader {
    /** The lowest goes first, and Flink's has 0. */
    @Override
    public int getLoadPriority() {
        return -1;
    }

    @Override
    public RpcSystem loadRpcSystem(Configuration config) {
        return new PekkoRpcSystem();
    }
}
