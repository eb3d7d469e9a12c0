extension TrustEvent.Kind {
    /// The last pin of a set, or the last of a host's anchors, ends within 30 days.
    public static let pinsEnding: Self = Self(rawValue: "pins-ending")
    /// A CRL that a host passed by is in the last quarter of its life, within 30 days of its end, and none follows it.
    public static let revocationListEnding: Self = Self(rawValue: "revocation-list-ending")
    /// A host passed on a backup pin: one that is listed after the first pin in force, or the last that is left of a
    /// list whose first pin has ended.
    public static let backupPinInUse: Self = Self(rawValue: "backup-pin-in-use")
}
