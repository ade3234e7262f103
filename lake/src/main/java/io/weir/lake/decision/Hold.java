package io.weir.lake.decision;

/** Why a topic commits nothing more of an {@linkplain Decision#emission emission}: a required view failed on the message at this offset. */
public record Hold(long epoch, String view, int partition, long offset, String cause) {
    public String describe(String topic) {
        return "topic " + topic + " is held: its required view " + view + " failed at partition " + partition
                + ", offset " + offset + ": " + cause + ". Nothing is lost; mend the view and run weir apply";
    }
}
