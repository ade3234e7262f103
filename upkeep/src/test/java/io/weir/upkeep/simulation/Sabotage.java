package io.weir.upkeep.simulation;

/** A fence that the simulated store quietly leaves out. */
enum Sabotage {
    NONE,
    NO_CLOSING_MARKER,
    NO_STOPPER,
    STOPPERS_ARE_TRIMMED,
    DECISIONS_CAN_BE_REPLACED,
    NO_FLOOR_AFTER_STOPPER,
    EACH_CLOSER_HAS_ITS_OWN_END,
    NOTHING_IS_MOVED,
    NO_FLOOR,
    NO_CLOCK_FLOOR,
    NO_END_OF_ERASURE
}
