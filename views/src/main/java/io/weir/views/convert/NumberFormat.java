package io.weir.views.convert;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * How a number is written for people, given by an example such as {@code 1.200,00}. The JDK's {@code DecimalFormat} skips a
 * separator wherever it stands, and so would read 1,5 as fifteen.
 */
public final class NumberFormat {
    private static final Pattern GROUPED =
            Pattern.compile("(?!#\\.###$)[#1-9][#\\d]?([,. '_])(?:[#\\d]{2,3}\\1)*[#\\d]{3}(?:(?!\\1)([,.])[#\\d]+)?");
    private static final Pattern UNGROUPED = Pattern.compile("[#\\d]+([,.])[#\\d]+");
    private static final int LONGEST_TEXT = 200;

    public static final List<NumberFormat> COMMON = Stream.of("1,200.00", "1.200,00", "1 200,00", "1'200.00")
            .map(NumberFormat::new)
            .toList();

    private final String example;
    private final String point;
    private final Pattern shape;

    NumberFormat(String example) {
        this.example = example;
        Matcher grouped = GROUPED.matcher(example);
        String whole = "\\d+";
        if (grouped.matches()) {
            String separator = grouped.group(1);
            point = grouped.group(2) != null ? grouped.group(2) : separator.equals(".") ? "," : ".";
            String gap = switch (separator) {
                case " " -> "\\h";
                case "'" -> "['’]";
                default -> Pattern.quote(separator);
            };
            // In threes, or with commas as in India.
            whole += "|[1-9]\\d{0,2}(?:" + gap + "\\d{3})+"
                    + (separator.equals(",") ? "|[1-9]\\d?(?:,\\d\\d)+,\\d{3}" : "");
        } else {
            point = example.contains(",") ? "," : ".";
        }
        shape = Pattern.compile("([-+−]?)(" + whole + ")(?:" + Pattern.quote(point) + "(\\d+))?");
    }

    static boolean isOne(String format) {
        return GROUPED.matcher(format).matches() || UNGROUPED.matcher(format).matches();
    }

    public String example() {
        return example;
    }

    /** The number as JSON would have it, if the text is in this format. */
    public Optional<String> plain(String text) {
        Matcher number = shape.matcher(text.strip());
        if (text.length() > LONGEST_TEXT || !number.matches()) {
            return Optional.empty();
        }
        boolean negative = !number.group(1).isEmpty() && !number.group(1).equals("+");
        return Optional.of((negative ? "-" : "")
                + number.group(2).replaceAll("\\D", "")
                + (number.group(3) == null ? "" : "." + number.group(3)));
    }
}
