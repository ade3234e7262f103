package io.weir.sql.iceberg;

import io.weir.lake.store.Store;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/** Is told of each call to a store before it is made and after it is done, and may fail it at either point. */
interface Watcher {
    void on(String method, String path) throws IOException;

    static Store watch(Store store, Watcher watcher) {
        return (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    String path = arguments == null ? "" : arguments[0].toString();
                    watcher.on(method.getName(), path);
                    try {
                        Object result = method.invoke(store, arguments);
                        watcher.on(method.getName(), path);
                        return result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
