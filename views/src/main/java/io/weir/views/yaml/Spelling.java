package io.weir.views.yaml;

import java.util.Collection;
import java.util.Locale;
import java.util.Optional;

/** Suggests what a misspelt word was meant to be. */
public final class Spelling {
    private static final int LONGEST_COMPARED = 100;

    private Spelling() {}

    /** The end of a message: {@code ; did you mean "x"?} or, if nothing is near, the choices. */
    public static String hint(String word, Collection<String> choices) {
        return nearest(word, choices)
                .map(choice -> "; did you mean \"" + choice + "\"?")
                .orElse(choices.isEmpty() ? "" : "; expected one of " + String.join(", ", choices));
    }

    public static Optional<String> nearest(String word, Collection<String> choices) {
        if (word.length() > LONGEST_COMPARED) {
            return Optional.empty();
        }
        String lower = word.toLowerCase(Locale.ROOT);
        Optional<String> nearest = Optional.empty();
        int least = Math.max(1, (word.length() + 1) / 3) + 1;
        for (String choice : choices) {
            int distance = distance(lower, choice.toLowerCase(Locale.ROOT));
            if (distance < least) {
                least = distance;
                nearest = Optional.of(choice);
            }
        }
        return nearest.or(() -> choices.stream()
                .filter(choice -> Math.min(choice.length(), lower.length()) >= 3)
                .filter(choice -> choice.startsWith(lower) || lower.startsWith(choice))
                .findFirst());
    }

    /** Counts insertions, deletions, replacements and swaps of neighbours. */
    private static int distance(String from, String to) {
        int[][] cost = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[from.length()][to.length()];
    }
}
