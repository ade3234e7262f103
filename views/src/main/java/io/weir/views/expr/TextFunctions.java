package io.weir.views.expr;

import static io.weir.views.expr.ExprType.BOOL;
import static io.weir.views.expr.ExprType.BYTES;
import static io.weir.views.expr.ExprType.INT;
import static io.weir.views.expr.ExprType.PATTERN;
import static io.weir.views.expr.ExprType.STRING;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.weir.lake.store.Sha256;
import io.weir.views.json.MismatchException;
import io.weir.views.vector.VectorValues;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Functions of strings. Positions count code points from 0, and regular expressions are RE2's, which never backtrack. */
final class TextFunctions {
    private static final ExprType STRINGS = ExprType.listOf(STRING);
    private static final int MAX_PATTERN_SIZE = 5000;

    /** A search for a part compares about this many characters in one step. */
    private static final int COMPARED_PER_STEP = 32;

    private TextFunctions() {}

    static void addTo(Functions all) {
        all.add("_+_", STRING, a -> a.text(0) + a.text(1), STRING, STRING);
        all.add("size", INT, a -> (long) a.text(0).codePointCount(0, a.text(0).length()), STRING);
        all.add("size", INT, a -> (long) a.get(0, ByteBuffer.class).capacity(), BYTES);
        all.add("lower", STRING, a -> a.text(0).toLowerCase(Locale.ROOT), STRING);
        all.add("upper", STRING, a -> a.text(0).toUpperCase(Locale.ROOT), STRING);
        all.add("lowerAscii", STRING, a -> shiftAscii(a.text(0), 'A', 'a'), STRING);
        all.add("upperAscii", STRING, a -> shiftAscii(a.text(0), 'a', 'A'), STRING);
        all.add("trim", STRING, a -> trim(a.text(0)), STRING);
        all.add("startsWith", BOOL, a -> a.text(0).startsWith(a.text(1)), STRING, STRING);
        all.add("endsWith", BOOL, a -> a.text(0).endsWith(a.text(1)), STRING, STRING);
        all.add("contains", BOOL, a -> searched(a).contains(a.text(1)), STRING, STRING);
        all.add("indexOf", INT, a -> position(a.text(0), searched(a).indexOf(a.text(1))), STRING, STRING);
        all.add("lastIndexOf", INT, a -> position(a.text(0), searched(a).lastIndexOf(a.text(1))), STRING, STRING);
        all.add("substring", STRING, a -> substring(a.text(0), a.whole(1), Long.MAX_VALUE), STRING, INT);
        all.add("substring", STRING, a -> substring(a.text(0), a.whole(1), a.whole(2)), STRING, INT, INT);
        all.add("split", STRINGS, a -> split(a, -1), STRING, STRING);
        all.add("split", STRINGS, a -> split(a, a.whole(2)), STRING, STRING, INT);
        all.add("replace", STRING, a -> join(a.scope(), split(a, -1), a.text(2)), STRING, STRING, STRING);
        all.add("join", STRING, a -> join(a.scope(), (List<?>) a.values()[0], ""), STRINGS);
        all.add("join", STRING, a -> join(a.scope(), (List<?>) a.values()[0], a.text(1)), STRINGS, STRING);
        all.add("sha256", STRING, TextFunctions::sha256, STRING);
        all.add("sha256", STRING, TextFunctions::sha256, BYTES);
        all.add("matches", BOOL, a -> matcher(a).find(), STRING, PATTERN);
        all.add("regex.extract", STRING, TextFunctions::extract, STRING, PATTERN);
        all.add("regex.extractAll", STRINGS, TextFunctions::extractAll, STRING, PATTERN);
        all.add("regex.replace", STRING, TextFunctions::replaceMatches, STRING, PATTERN, STRING);
    }

    static Object pattern(String text) {
        try {
            Pattern pattern = Pattern.compile(text);
            if (pattern.programSize() > MAX_PATTERN_SIZE) {
                throw new IllegalArgumentException("the regular expression is too large");
            }
            return pattern;
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException("bad regular expression: " + e.getDescription() + " in " + text, e);
        }
    }

    private static String shiftAscii(String text, char from, char to) {
        char[] chars = text.toCharArray();
        for (int index = 0; index < chars.length; index++) {
            if (chars[index] >= from && chars[index] < from + 26) {
                chars[index] = (char) (chars[index] - from + to);
            }
        }
        return new String(chars);
    }

    /** Unlike {@link String#strip}, it takes no-break spaces too. */
    private static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isSpace(text.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static boolean isSpace(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c);
    }

    private static String searched(Arguments arguments) {
        arguments
                .scope()
                .spend((long) arguments.text(0).length() * (arguments.text(1).length() / COMPARED_PER_STEP));
        return arguments.text(0);
    }

    private static long position(String text, int index) {
        return index < 0 ? -1 : text.codePointCount(0, index);
    }

    private static String substring(String text, long from, long to) {
        int length = text.codePointCount(0, text.length());
        int start = (int) Math.max(0, Math.min(from, length));
        int end = (int) Math.max(start, Math.min(to, length));
        return text.substring(text.offsetByCodePoints(0, start), text.offsetByCodePoints(0, end));
    }

    /** Into at most {@code limit} parts, if that is positive. An empty separator parts the code points. */
    private static List<String> split(Arguments arguments, long limit) {
        String text = searched(arguments);
        String separator = arguments.text(1);
        List<String> parts = new ArrayList<>();
        int start = 0;
        while (parts.size() + 1L != limit && start < text.length()) {
            int end = separator.isEmpty() ? text.offsetByCodePoints(start, 1) : text.indexOf(separator, start);
            if (end < 0 || end == text.length()) {
                break;
            }
            arguments.scope().spend(8L * Scope.ITEM);
            parts.add(text.substring(start, end));
            start = end + separator.length();
        }
        parts.add(text.substring(start));
        return parts;
    }

    /** Passes over NULLs, as SQL's concat_ws does. */
    private static String join(Scope scope, List<?> parts, String separator) {
        scope.spend((long) parts.size() * separator.length());
        return parts.stream().filter(Objects::nonNull).map(String.class::cast).collect(Collectors.joining(separator));
    }

    private static String sha256(Arguments arguments) {
        return HexFormat.of()
                .formatHex(Sha256.digest().digest(VectorValues.bytes(arguments.values()[0])));
    }

    private static Matcher matcher(Arguments arguments) {
        return arguments.get(1, Pattern.class).matcher(new Metered(arguments.text(0), arguments.scope()));
    }

    private static @Nullable String extract(Arguments arguments) {
        Matcher matcher = matcher(arguments);
        return matcher.find() ? matcher.group(Math.min(1, matcher.groupCount())) : null;
    }

    private static List<@Nullable String> extractAll(Arguments arguments) {
        List<@Nullable String> found = new ArrayList<>();
        for (Matcher matcher = matcher(arguments); matcher.find(); ) {
            arguments.scope().spend(8L * Scope.ITEM);
            found.add(matcher.group(Math.min(1, matcher.groupCount())));
        }
        return found;
    }

    /** In the replacement, a backslash and a digit stand for that group, and two backslashes for one. */
    private static String replaceMatches(Arguments arguments) {
        String text = arguments.text(0);
        String replacement = arguments.text(2);
        StringBuilder result = new StringBuilder();
        int copied = 0;
        for (Matcher matcher = matcher(arguments); matcher.find(); copied = matcher.end()) {
            result.append(text, copied, matcher.start());
            arguments.scope().spend(replacement.length());
            int at = 0;
            while (at < replacement.length()) {
                char c = replacement.charAt(at++);
                char next = c == '\\' && at < replacement.length() ? replacement.charAt(at++) : 0;
                if (c != '\\' || next == '\\') {
                    result.append(c);
                } else if (next >= '0' && next <= '9' && next - '0' <= matcher.groupCount()) {
                    String group = Objects.requireNonNullElse(matcher.group(next - '0'), "");
                    arguments.scope().spend(group.length());
                    result.append(group);
                } else {
                    throw new MismatchException(
                            "in a replacement, a backslash goes before a group's number or another backslash");
                }
            }
        }
        return result.append(text, copied, text.length()).toString();
    }

    /** One match is linear in the text, but a search for all of them need not be. */
    private record Metered(String text, Scope scope) implements CharSequence {
        @Override
        public int length() {
            return text.length();
        }

        @Override
        public char charAt(int index) {
            scope.spend(Scope.STEP);
            return text.charAt(index);
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
