package io.weir.sql.iceberg;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.weir.lake.store.Store;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The read-only part of Iceberg's REST catalog protocol, with no server around it. It needs only the lake. */
public final class RestCatalog {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final Pattern ROUTE =
            Pattern.compile("/v1/namespaces(?:/([^/]+)(?:/(tables|views)(?:/([^/]+))?)?)?/?");
    private static final List<String> ENDPOINTS = List.of(
            "GET /v1/{prefix}/namespaces",
            "GET /v1/{prefix}/namespaces/{namespace}",
            "HEAD /v1/{prefix}/namespaces/{namespace}",
            "GET /v1/{prefix}/namespaces/{namespace}/tables",
            "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
            "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}");

    /** The warehouse that Spark asks for, which is also the prefix of its paths. */
    private static final String SPARK = "spark";

    private final Store store;

    public RestCatalog(Store store) {
        this.store = store;
    }

    /**
     * Answers a GET or a HEAD. It reads the store, so it blocks.
     *
     * @param path from the catalog's root, such as {@code /v1/config}
     * @param visible which topics the caller may see
     */
    public Response get(String path, Map<String, String> query, Predicate<String> visible) {
        try {
            return route(path, query, new LakeTables(store, visible));
        } catch (IOException e) {
            return error(503, "Cannot read the lake: " + e.getMessage());
        }
    }

    private Response route(String path, Map<String, String> query, LakeTables tables) throws IOException {
        ObjectNode body = JSON.objectNode();
        if (path.equals("/v1/config")) {
            body.putObject("defaults");
            ObjectNode overrides = body.putObject("overrides").put("rest-metrics-reporting-enabled", "false");
            if (SPARK.equals(query.get("warehouse"))) {
                overrides.put("prefix", SPARK);
            }
            ENDPOINTS.forEach(body.putArray("endpoints")::add);
            return ok(body);
        }
        String plainPath = path.replaceFirst("^/v1/" + SPARK + "/", "/v1/");
        Matcher route = ROUTE.matcher(plainPath);
        if (!route.matches()) {
            return error(404, "No such endpoint: " + path);
        }
        String namespace =
                (route.group(1) != null ? route.group(1) : query.getOrDefault("parent", "")).toLowerCase(Locale.ROOT);
        if (namespace.isEmpty()) {
            ArrayNode namespaces = body.putArray("namespaces");
            tables.databases().forEach(name -> namespaces.addArray().add(name));
            return ok(body);
        }
        Optional<List<LakeTable>> found = tables.inDatabase(namespace);
        boolean ofViews = "views".equals(route.group(2));
        if (route.group(3) != null) {
            return ofViews
                    ? error(404, "NoSuchViewException", "View does not exist: " + namespace + "." + route.group(3))
                    : load(
                            namespace,
                            route.group(3).toLowerCase(Locale.ROOT),
                            found.orElse(List.of()),
                            !plainPath.equals(path));
        }
        if (found.isEmpty()) {
            return error(404, "NoSuchNamespaceException", "Namespace does not exist: " + namespace);
        }
        if (route.group(1) == null) {
            body.putArray("namespaces");
        } else if (route.group(2) == null) {
            body.putArray("namespace").add(namespace);
            body.putObject("properties");
        } else {
            body.set("identifiers", identifiers(ofViews ? List.of() : found.get()));
        }
        return ok(body);
    }

    private ArrayNode identifiers(List<LakeTable> listed) throws IOException {
        ArrayNode identifiers = JSON.arrayNode();
        for (LakeTable table : listed) {
            if (new MetadataFiles(store, table).exist()) {
                table.names()
                        .forEach(name -> identifiers
                                .addObject()
                                .put("name", name)
                                .putArray("namespace")
                                .add(table.database()));
            }
        }
        return identifiers;
    }

    private Response load(String namespace, String name, List<LakeTable> candidates, boolean forSpark)
            throws IOException {
        for (LakeTable table : candidates) {
            Optional<MetadataFiles.Version> version =
                    table.names().contains(name) ? new MetadataFiles(store, table).latest() : Optional.empty();
            if (version.isPresent()) {
                ObjectNode body =
                        JSON.objectNode().put("metadata-location", version.get().location());
                String metadata = version.get().json();
                body.putRawValue("metadata", new RawValue(forSpark ? SparkMetadata.of(metadata) : metadata))
                        .putObject("config");
                return ok(body);
            }
        }
        return error(404, "NoSuchTableException", "Table does not exist: " + namespace + "." + name);
    }

    private static Response ok(ObjectNode body) {
        return new Response(200, body.toString());
    }

    /** The protocol's error object, with the type that it has for the status. */
    public static Response error(int status, String message) {
        String type = switch (status) {
            case 400 -> "BadRequestException";
            case 401 -> "NotAuthorizedException";
            case 403 -> "ForbiddenException";
            case 404 -> "NotFoundException";
            case 405 -> "UnsupportedOperationException";
            case 503 -> "ServiceUnavailableException";
            default -> "RESTException";
        };
        return error(status, type, message);
    }

    private static Response error(int status, String type, String message) {
        ObjectNode body = JSON.objectNode();
        body.putObject("error").put("message", message).put("type", type).put("code", status);
        return new Response(status, body.toString());
    }

    /** An HTTP status, and a body of JSON. */
    public record Response(int status, String json) {}
}
