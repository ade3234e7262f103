package io.weir.server.kafka.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Utf8;
import io.weir.lake.message.Frames;
import io.weir.lake.message.ReservedHeaders;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * Turns a record's headers into a message's, and back. Those that are text become ordinary headers, the last of a name
 * winning. If that loses anything, {@link ReservedHeaders#HEADER_LIST} names them all in order; see docs/formats.md.
 */
final class HeaderList {
    private HeaderList() {}

    static Map<String, String> toMessage(List<Header> headers) {
        Map<String, String> plain = new TreeMap<>();
        Deque<String> entries = new ArrayDeque<>();
        Set<String> later = new HashSet<>();
        boolean exact = true;
        for (int index = headers.size() - 1; index >= 0; index--) {
            String name = headers.get(index).key();
            byte[] value = headers.get(index).value();
            String entry = URLEncoder.encode(name, UTF_8);
            if (later.add(name) && value != null && Utf8.isWellFormed(value) && !ReservedHeaders.isReserved(name)) {
                plain.put(name, new String(value, UTF_8));
                exact &= index == 0 || headers.get(index - 1).key().compareTo(name) < 0;
                entries.push(entry);
            } else {
                exact = false;
                entries.push(
                        value == null
                                ? entry + "!"
                                : entry + "=" + Base64.getEncoder().encodeToString(value));
            }
        }
        if (!exact) {
            plain.put(ReservedHeaders.HEADER_LIST, String.join(",", entries));
        }
        return plain;
    }

    static List<Header> of(Frames message) {
        Map<String, String> plain = new LinkedHashMap<>(message.copyHeaders());
        if (message.producedAtMillis() != ReservedHeaders.ABSENT) {
            plain.remove(ReservedHeaders.TIMESTAMP);
        }
        if (message.isTombstone()) {
            plain.remove(ReservedHeaders.NULL_VALUE);
        }
        plain.remove(ReservedHeaders.SCHEMA);
        Map<String, String> unlisted = new LinkedHashMap<>(plain);
        String list = unlisted.remove(ReservedHeaders.HEADER_LIST);
        List<Header> headers = new ArrayList<>();
        if (list == null || !addListed(list, unlisted, headers)) {
            headers.clear();
            unlisted = plain;
        }
        unlisted.forEach((name, value) -> headers.add(new RecordHeader(name, value.getBytes(UTF_8))));
        return headers;
    }

    /** Returns false if it is no such list, as another kind of publisher may have set anything. */
    private static boolean addListed(String list, Map<String, String> unlisted, List<Header> headers) {
        try {
            for (String entry : Splitter.on(',').split(list)) {
                int equals = entry.indexOf('=');
                int nameEnd = equals >= 0 ? equals : entry.length() - (entry.endsWith("!") ? 1 : 0);
                String name = URLDecoder.decode(entry.substring(0, nameEnd), UTF_8);
                byte[] value = equals < 0 ? null : Base64.getDecoder().decode(entry.substring(equals + 1));
                if (nameEnd == entry.length()) {
                    String text = unlisted.remove(name);
                    if (text == null) {
                        return false;
                    }
                    value = text.getBytes(UTF_8);
                }
                headers.add(new RecordHeader(name, value));
                if (headers.size() > RecordBatchDecoder.MAX_HEADERS) {
                    return false;
                }
            }
            return true;
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }
}
