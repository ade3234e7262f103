package io.weir.cli;

import io.weir.api.Publisher;
import io.weir.api.input.CsvOptions;
import io.weir.api.input.MessageReader;
import io.weir.lake.Limits;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import io.weir.views.schema.AvroContainer;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how an input is read. */
final class InputOptions {
    private static final Pattern CSV_NAME = Pattern.compile("\\.(csv|tsv)(\\.gz|\\.zst)?$");

    @Option(
            names = "--format",
            paramLabel = "json|csv",
            description = "Default: csv for a file named .csv or .tsv, and else json.")
    private @Nullable InputFormat format;

    @Option(
            names = "--delimiter",
            paramLabel = "CHAR",
            description = "Of CSV: a character, or tab. Default: found in the file.")
    private @Nullable String delimiter;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "Of CSV with no byte order mark, such as windows-1252. Default: utf-8.")
    private @Nullable String encoding;

    @Option(
            names = "--header-line",
            paramLabel = "N",
            description = "Of CSV: the line that names the columns. Default: found in the file.")
    private @Nullable String headerLine;

    /** Present if the input is CSV. In a topic of bytes, a file's name alone does not make it so. */
    Optional<CsvOptions> csv(Path file, Terms terms) {
        boolean named =
                CSV_NAME.matcher(file.toString().toLowerCase(Locale.ROOT)).find();
        boolean described = delimiter != null || encoding != null || headerLine != null;
        if (format == InputFormat.CSV || (format == null && named && terms.json())) {
            try {
                return Optional.of(CsvOptions.parse(delimiter, encoding, headerLine, terms.names()));
            } catch (IllegalArgumentException e) {
                throw new CommandFailure(CommandFailure.MISUSED, String.valueOf(e.getMessage()));
            }
        }
        if (described) {
            throw new CommandFailure(
                    CommandFailure.MISUSED, "--delimiter, --encoding and --header-line are for CSV; add --format csv");
        }
        return Optional.empty();
    }

    MessageReader reader(Path file, InputStream input, Terms terms) throws IOException {
        int maxBytes = terms.maxMessageBytes();
        TopicDefinition.PayloadFormat payloads = terms.topic().payloadFormat();
        PushbackInputStream in = new PushbackInputStream(input, AvroContainer.MARK_BYTES);
        if (payloads.hasPaths() && AvroContainer.isNext(in)) {
            return new MessageReader(BinaryInput.ofAvro(in, terms.topic(), terms.register(), maxBytes));
        }
        if (payloads.needsSchema()) {
            return new MessageReader(BinaryInput.whole(in, maxBytes));
        }
        Optional<CsvOptions> csv = csv(file, terms);
        if (csv.isPresent()) {
            return MessageReader.ofCsv(in, csv.get(), maxBytes, Long.MAX_VALUE);
        }
        if (!terms.json()) {
            return MessageReader.ofLines(in, maxBytes, Long.MAX_VALUE);
        }
        return terms.allowNan()
                ? MessageReader.ofJsonWithNan(in, maxBytes, Long.MAX_VALUE)
                : new MessageReader(in, maxBytes, Long.MAX_VALUE);
    }

    enum InputFormat {
        JSON,
        CSV
    }

    /**
     * What a topic takes, and the names that it reads.
     *
     * @param topic only for its format and its bare payloads' schemas
     * @param register gives the id for an Avro file's schema
     */
    record Terms(
            TopicDefinition topic,
            IOFunction<SchemaText, Integer> register,
            boolean allowNan,
            List<String> names,
            int maxMessageBytes) {
        static final Terms OF_NEW_TOPIC = of(TopicDefinition.defaults("new"), Limits.DEFAULTS);

        static Terms of(Publisher publisher, ServerSchemas server) throws IOException {
            return new Terms(
                    publisher.isJson() ? OF_NEW_TOPIC.topic : server.format(),
                    server::register,
                    publisher.allowsNan(),
                    publisher.namesRead(),
                    publisher.maxPayloadBytes());
        }

        static Terms of(TopicDefinition topic, Limits limits) {
            return new Terms(
                    topic,
                    schema -> 0,
                    topic.inputOrDefault().allowNan(),
                    Tables.namesRead(topic, null),
                    limits.messageBytes());
        }

        boolean json() {
            return topic.payloadFormat().isText();
        }

        Terms with(IOFunction<SchemaText, Integer> registrar, boolean nan) {
            return new Terms(topic, registrar, nan, names, maxMessageBytes);
        }
    }
}
