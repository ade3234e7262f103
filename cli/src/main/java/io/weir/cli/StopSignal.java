package io.weir.cli;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** SIGTERM and Ctrl-C as a request to stop. A shutdown hook could neither exit 0 nor finish before Flink's own hooks. */
final class StopSignal {
    private StopSignal() {}

    /** Completes at the first signal. A second one ends the process at once, which loses nothing acknowledged. */
    static CompletableFuture<String> listen() {
        CompletableFuture<String> stop = new CompletableFuture<>();
        for (String name : List.of("TERM", "INT")) {
            handle(name, () -> {
                if (!stop.complete(name)) {
                    Runtime.getRuntime().halt(CommandFailure.FAILED);
                }
            });
        }
        return stop;
    }

    /** The JDK keeps sun.misc.Signal for this use. Naming it in source gives a warning that cannot be turned off. */
    private static void handle(String name, Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance(name),
                            MethodHandleProxies.asInterfaceInstance(
                                    handler, MethodHandles.dropArguments(run, 0, signal)));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK cannot handle SIG" + name, e);
        }
    }
}
