/// A port, and who may be listening on it.
struct Slot: Hashable, Sendable {
    enum Role: Hashable {
        case honest
        /// An honest server and a rogue one take turns.
        case contested
        case rogue(Disguise)
    }

    /// How a rogue server tries to pass.
    enum Disguise: CaseIterable {
        case anotherKey, retiredKey, appendedCertificate, untrustedIssuer, anotherHost, expired
    }

    static let all: [Slot] =
        ([.honest, .honest, .honest, .honest, .contested, .contested] + Disguise.allCases.map(Role.rogue)).enumerated()
        .map { Slot(port: 21_000 + $0, role: $1) }
    static let honest: [Slot] = all.filter { $0.role == .honest }
    static let contested: [Slot] = all.filter { $0.role == .contested }
    static let rogue: [Slot] = all.filter { $0.role != .honest && $0.role != .contested }

    let port: Int
    let role: Role

    var allowsHTTP2: Bool { port.isMultiple(of: 2) }
}
