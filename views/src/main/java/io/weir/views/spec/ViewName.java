package io.weir.views.spec;

import java.util.Collection;
import java.util.regex.Pattern;

/** The rules for a view's name, which is also the name of a folder and of several SQL tables. */
public final class ViewName {
    private static final Pattern ALLOWED = Pattern.compile("[A-Za-z][A-Za-z0-9_]{0,99}");

    private ViewName() {}

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    public static void check(String name, Collection<String> others) {
        if (!ALLOWED.matcher(name).matches()) {
            throw new IllegalArgumentException("a view's name is a letter, and then up to 99 letters, digits and '_'");
        }
        if (name.equalsIgnoreCase("messages")) {
            throw new IllegalArgumentException("in SQL, messages is the table of raw messages; choose another name");
        }
        for (String other : others) {
            if (namesTableOf(name, other) || namesTableOf(other, name)) {
                throw new IllegalArgumentException("the name " + name + " collides with the view " + other
                        + " in SQL, which ignores case and also has <view>_v<N> and <view>_rejects; choose another");
            }
        }
    }

    /** Throws in the same way, if a view with {@code unique} would give a table the name of another view. */
    public static void checkChanges(String unique, Collection<String> others) {
        for (String other : others) {
            if (other.matches("(?i)" + Pattern.quote(unique) + "(_v\\d+)?_changes")) {
                throw new IllegalArgumentException(
                        "view " + unique + " has unique, and so in SQL a table whose name collides with the view "
                                + other + "; rename one");
            }
        }
    }

    private static boolean namesTableOf(String name, String view) {
        return name.matches("(?i)" + Pattern.quote(view) + "(_v\\d+)?(_rejects)?");
    }
}
