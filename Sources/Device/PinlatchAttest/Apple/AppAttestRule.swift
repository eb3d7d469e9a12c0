/// Which values to allow of something that devices report only from OS 27 on.
public struct AppAttestRule<Value: Hashable & Sendable>: Sendable {
    private let allows: @Sendable (Value) -> Bool
    private let allowsAbsence: Bool
    /// Ends the sentence "use a build that…".
    private let demand: String

    /// Any value, or none.
    public static var any: Self { .matching(orAbsent: true) { _ in true } }

    /// One of these values. With `orAbsent`, a device that reports none passes too, as each one before OS 27 must.
    public static func only(_ values: Set<Value>, orAbsent: Bool) -> Self {
        let list: String = values.map { "\($0)" }.sorted().joined(separator: ", ")
        return Self(allows: { values.contains($0) }, allowsAbsence: orAbsent, demand: "has one of [\(list)]")
    }

    /// A value that `allows` takes, such as any version from some build on.
    public static func matching(orAbsent: Bool, _ allows: @escaping @Sendable (Value) -> Bool) -> Self {
        Self(allows: allows, allowsAbsence: orAbsent, demand: "this server allows")
    }

    func check(_ value: Value?, named name: String, step: AttestationFailure.Step) throws(AttestationFailure) {
        guard let value else {
            if allowsAbsence { return }
            throw AttestationFailure(step, "the device reports no \(name); update it to OS 27, or set `orAbsent`")
        }
        guard allows(value) else {
            throw AttestationFailure(step, "the \(name) is \(value); use a build that \(demand)")
        }
    }
}
