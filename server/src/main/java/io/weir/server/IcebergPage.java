package io.weir.server;

import io.weir.lake.store.Store;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.server.http.HttpPage;
import io.weir.server.http.HttpReply;
import io.weir.sql.iceberg.RestCatalog;
import java.util.Map;

/** Iceberg's REST catalog on the HTTP port. */
record IcebergPage(Store store) implements HttpPage {
    @Override
    public HttpReply get(String path, Map<String, String> query, Authenticator.Caller caller) {
        return reply(new RestCatalog(store)
                .get(path, query, topic -> caller.may(Right.SUBSCRIBE, topic) || caller.may(Right.ADMIN, topic)));
    }

    @Override
    public HttpReply head(String path, Map<String, String> query, Authenticator.Caller caller) {
        HttpReply reply = get(path, query, caller);
        return reply.status() == 200 ? new HttpReply(204, reply.contentType(), "") : reply;
    }

    @Override
    public HttpReply error(int status, String message) {
        return reply(RestCatalog.error(status, status == 405 ? "Weir's catalog is read-only" : message));
    }

    private static HttpReply reply(RestCatalog.Response response) {
        return HttpReply.json(response.status(), response.json());
    }
}
