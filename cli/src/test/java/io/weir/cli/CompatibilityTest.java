package io.weir.cli;

import static java.io.InputStream.nullInputStream;
import static java.io.OutputStream.nullOutputStream;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.job.config.ConfigFile;
import io.weir.views.yaml.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/**
 * Holds the commands, flags and configuration keys to the release's lists in {@code .ci/compatibility}. It writes today's
 * lists to {@code target/compatibility}, from where they are copied at a release.
 */
class CompatibilityTest {
    private static final Path BASELINE = Path.of(System.getProperty("weir.root"), ".ci/compatibility");
    private static final String REQUIRES = " requires ";
    private static final String NONSENSE = "zzzzzz";

    @TempDir
    Path folder;

    @Test
    void theReleasesCommandLinesStillParse() throws IOException {
        Set<String> today = new TreeSet<>();
        Weir weir = new Weir(nullInputStream(), nullOutputStream(), nullOutputStream());
        describe(new CommandLine(weir).getCommandSpec(), today);
        List<String> release = exchange("commands.txt", today);

        assertThat(release.stream().filter(line -> !line.contains(REQUIRES) && !today.contains(line)))
                .as("what the release took, and is gone")
                .isEmpty();
        assertThat(today.stream()
                        .filter(line -> line.contains(REQUIRES) && !release.contains(line))
                        .filter(line -> release.contains(line.split(REQUIRES)[0])))
                .as("what the release did not require")
                .isEmpty();
    }

    @Test
    void theReleasesKeysAreStillRead() throws IOException {
        Files.writeString(folder.resolve("order.proto"), "message Order { optional int32 id = 1; }");
        Files.writeString(folder.resolve("server.pem"), "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n");
        JsonNode config =
                new ObjectMapper().readTree(BASELINE.resolve("every-key.json").toFile());
        assertThat(refusal(config)).as("why every-key.json is refused").isEmpty();

        Set<String> today = new TreeSet<>();
        Set<String> known = new TreeSet<>();
        probe(config, config, "", today, known);

        assertThat(exchange("keys.txt", today).stream().filter(line -> !today.contains(line)))
                .as("what the release read, and is gone")
                .isEmpty();
        assertThat(known.stream().filter(key -> !today.contains(key)))
                .as("keys that every-key.json lacks, or whose value the loader ignores")
                .isEmpty();
    }

    /** Leaves today's list, and returns the release's. */
    private static List<String> exchange(String name, Set<String> today) throws IOException {
        Files.write(Files.createDirectories(Path.of("target/compatibility")).resolve(name), today);
        List<String> release = Files.readAllLines(BASELINE.resolve(name));
        assertThat(release).as(name).isNotEmpty();
        return release;
    }

    private static void describe(CommandSpec command, Set<String> lines) {
        String name = command.qualifiedName();
        lines.add(name);
        for (OptionSpec option : command.options()) {
            for (String flag : option.names()) {
                String value = option.arity().max() == 0 ? "" : "=VALUE";
                lines.add(name + " " + flag + value);
                if (option.isMultiValue()) {
                    lines.add(name + " " + flag + value + " (repeated)");
                }
                choices(option).forEach(choice -> lines.add(name + " " + flag + "=" + choice));
            }
            if (option.required()) {
                lines.add(name + REQUIRES + option.longestName());
            }
        }
        for (PositionalParamSpec parameter : command.positionalParameters()) {
            String argument = "argument " + (parameter.index().min() + 1);
            lines.add(name + " " + argument);
            if (parameter.isMultiValue()) {
                lines.add(name + " " + argument + " (repeated)");
            }
            if (parameter.arity().min() > 0) {
                lines.add(name + REQUIRES + argument);
            }
        }
        command.subcommands().values().forEach(subcommand -> describe(subcommand.getCommandSpec(), lines));
    }

    /** An enum may be written by its constants' names or by their text. */
    private static Stream<String> choices(ArgSpec argument) {
        Object[] constants = argument.auxiliaryTypes()[0].getEnumConstants();
        return Stream.of(constants == null ? new Object[0] : constants)
                .flatMap(constant -> Stream.of(((Enum<?>) constant).name(), constant.toString()))
                .map(choice -> choice.toLowerCase(Locale.ROOT));
    }

    /**
     * Puts nonsense at each place under a node, and learns from the loader's refusals.
     *
     * @param read gets each key whose value the loader looks at, and each word that it offers as a value
     * @param known gets each key that the loader offers
     */
    private void probe(JsonNode config, JsonNode node, String path, Set<String> read, Set<String> known)
            throws IOException {
        if (node instanceof ObjectNode mapping) {
            String stranger = refusalWith(config, mapping, NONSENSE, mapping.textNode(NONSENSE));
            boolean fixedKeys = stranger.contains("unknown key");
            String prefix = path.isEmpty() ? "" : path + ".";
            if (fixedKeys) {
                offered(stranger).forEach(key -> known.add(prefix + key));
            }
            for (String key : mapping.propertyStream().map(Map.Entry::getKey).toList()) {
                String place = prefix + (fixedKeys ? key : "NAME");
                JsonNode nested = mapping.arrayNode().add(mapping.arrayNode().add(NONSENSE));
                if (fixedKeys && !refusalWith(config, mapping, key, nested).isEmpty()) {
                    read.add(place);
                }
                String word = refusalWith(config, mapping, key, mapping.textNode(NONSENSE));
                if (word.contains("unknown value")) {
                    offered(word).forEach(choice -> read.add(place + ": " + choice));
                }
                probe(config, mapping.get(key), place, read, known);
            }
        } else {
            for (JsonNode item : node) {
                probe(config, item, path + "[]", read, known);
            }
        }
    }

    private static List<String> offered(String refusal) {
        return List.of(refusal.split("expected one of ")[1].split(", "));
    }

    private String refusalWith(JsonNode config, ObjectNode mapping, String key, JsonNode value) throws IOException {
        JsonNode sound = mapping.replace(key, value);
        String refusal = refusal(config);
        if (sound == null) {
            mapping.remove(key);
        } else {
            mapping.set(key, sound);
        }
        return refusal;
    }

    private String refusal(JsonNode config) throws IOException {
        try {
            ConfigFile.load(Files.writeString(folder.resolve("weir.yaml"), config.toPrettyString()), Map.of());
            return "";
        } catch (ConfigException e) {
            return e.getMessage();
        }
    }
}
