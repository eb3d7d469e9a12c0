/// Judges whether a value that is about to be ignored would have made the policy stricter than the defaults.
final class TighteningDetector {
    /// What a key seems meant to do, however it is spelt.
    private enum Intent {
        case pin, requirement, minimumTLS, niap, subdomains, overrider, exceptions, other
    }

    /// Keys that only a pinning policy would use, wherever they stand.
    static let pinningKeys: Set<String> = [
        "Pinlatch", "NSPinnedDomains", "NSPinnedLeafIdentities", "NSPinnedCAIdentities", "SPKI-SHA256-BASE64",
        "TSKConfiguration", "TSKPinnedDomains", "TSKPublicKeyHashes",
    ]
    /// Keys that an app might also use for ends of its own.
    private static let plainPinningKeys: [String] = [
        "Pins", "Anchors", "UnlistedDomains", "BlockedKeys", "RevocationLists", "Stapling", "ClientIdentities",
    ]
    private static let overriderWords = ["localnetworking", "loadsin", "loadsfor"]

    private let log: FindingLog
    private var intents: [String: Intent] = [:]

    init(log: FindingLog) {
        self.log = log
    }

    /// `isBesideStrictRule` says that the value stands by a rule which including subdomains would spread.
    func tightens(_ key: String, _ value: PlistValue, isBesideStrictRule: Bool = false) -> Bool {
        switch intent(of: key) {
        case .pin: return true
        case .requirement: return !value.clearlyMeansNo
        case .minimumTLS where value.mayMeanTLS13: return true
        case .niap: return value.string != "none"
        case .subdomains where isBesideStrictRule: return !value.clearlyMeansNo
        default: return holdsTightening(value)
        }
    }

    func holdsTightening(_ value: PlistValue) -> Bool {
        switch value.content {
        case .dictionary(let entries): entries.contains { tightens($0.key, $0.value) }
        case .array(let items): items.contains(where: holdsTightening)
        default: false
        }
    }

    func meansSubdomains(_ key: String) -> Bool { intent(of: key) == .subdomains }

    func meansExceptions(_ key: String) -> Bool { intent(of: key) == .exceptions }

    /// Whether the key seems meant to cancel `NSAllowsArbitraryLoads`.
    func meansOverrider(_ key: String) -> Bool { intent(of: key) == .overrider }

    private func intent(of key: String) -> Intent {
        // A key with a dot inside is a host name.
        if key.utf8.dropFirst().dropLast().contains(.ascii(".")) { return .other }
        if let known = intents[key] { return known }
        guard intents.count <= PolicyLimits.unknownKeys else { return .other }
        let intent: Intent = Self.intent(of: Spelling(key))
        intents[key] = intent
        if intents.count > PolicyLimits.unknownKeys {
            log.error(at: .root, "the policy passes the limit of \(PolicyLimits.unknownKeys.grouped) unknown keys")
        }
        return intent
    }

    private static func intent(of key: Spelling) -> Intent {
        if key.contains("pinned") || pinningKeys.contains(where: key.isNear)
            || plainPinningKeys.contains(where: key.isNear)
        {
            return .pin
        }
        if key.contains("transparen") || key.contains("requirescert") || key.contains("enforcepin")
            || key.isNear("NSRequiresCertificateTransparency") || key.isNear("NSRequiresCT")
        {
            return .requirement
        }
        if key.contains("niap") { return .niap }
        if key.contains("tls") || key.contains("minimum") || key.isNear("NSExceptionMinimumTLSVersion") {
            return .minimumTLS
        }
        if key.contains("subdomain") || key.isNear("NSIncludesSubdomains") { return .subdomains }
        if PolicyKeys.overriders.contains(where: key.isNear) || Self.overriderWords.contains(where: key.contains) {
            return .overrider
        }
        return key.contains("exceptiondomain") || key.isNear("NSExceptionDomains") ? .exceptions : .other
    }
}

extension PlistValue {
    var clearlyMeansNo: Bool { meantBoolean == false }

    /// A Boolean, or the one that a number or a word stands for.
    var meantBoolean: Bool? {
        switch content {
        case .boolean(let flag): flag
        case .integer(let number): number != 0
        case .real(let number): number.isNaN ? nil : number != 0
        case .string(let text): text.utf8.count < Spelling.longest ? Self.booleanWords[text.trimmed.lowercased()] : nil
        default: nil
        }
    }

    private static let booleanWords = ["yes": true, "true": true, "1": true, "no": false, "false": false, "0": false]

    /// 772 is the number of TLS 1.3 on the wire.
    var mayMeanTLS13: Bool {
        switch content {
        case .string(let text):
            guard text.utf8.count <= Spelling.longest else { return true }
            let spelling = Spelling(text)
            return text.holdsBuildVariable
                || (text.utf8.contains(.ascii("3")) && !spelling.contains("sslv3") && !spelling.contains("ssl3"))
                || ["1.3", "772", "latest", "newest", "highest", "max"].contains(where: spelling.contains)
        case .integer(let number): return [3, 13, 772].contains(number)
        case .real(let number): return number > 1.25
        case .array(let items): return items.contains(where: \.mayMeanTLS13)
        case .dictionary(let entries): return entries.contains(where: \.value.mayMeanTLS13)
        case .unreadable: return true
        case .boolean, .date, .data: return false
        }
    }
}
