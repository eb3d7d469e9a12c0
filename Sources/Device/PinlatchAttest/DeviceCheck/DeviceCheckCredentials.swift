import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchKeys
import PinlatchSupport

/// A team's key for Apple's DeviceCheck and fraud-metric services. Its copies share one JWT, which is made anew after
/// 30 minutes: Apple asks for 20 to 60.
public struct DeviceCheckCredentials: Sendable, CustomStringConvertible, CustomReflectable {
    private struct Token {
        let text: String
        let issuedAt: Date
        /// Whether it took the place of one that was refused.
        let isReplacement: Bool

        func serves(at now: Date, after refused: String?) -> Bool {
            // A call that read the clock a moment before the token was made has not seen the clock go back.
            let age: TimeInterval = now.timeIntervalSince(issuedAt)
            guard age > -60, age < 1800 else { return false }
            // With wrong credentials, each call would otherwise make a token and be sent twice.
            return text != refused || isReplacement && age < 60
        }
    }

    /// The key's ID, which is also in its file's name.
    public let keyID: String
    /// The team's ID.
    public let teamID: String
    private let key: DeviceKey
    private let current: Locked<Token?> = .init(nil)

    /// Takes the contents of a `.p8` file. Throws `KeyError` for the key, and `AttestationSetupError` for an ID.
    public init(key: SecretBytes, keyID: String, teamID: String) async throws {
        try self.init(await DeviceKey(pemRepresentation: key, in: .software), keyID: keyID, teamID: teamID)
    }

    /// Reads a `.p8` file. Throws `KeyError` for the key, and `AttestationSetupError` for an ID.
    public init(keyFile: URL, keyID: String, teamID: String) async throws {
        try self.init(await DeviceKey(contentsOf: keyFile, in: .software), keyID: keyID, teamID: teamID)
    }

    private init(_ key: DeviceKey, keyID: String, teamID: String) throws(AttestationSetupError) {
        for (name, id) in [("keyID", keyID), ("teamID", teamID)] {
            let isPlain: Bool = id.utf8.allSatisfy { (0x30...0x39).contains($0) || (0x41...0x5a).contains($0) }
            guard isPlain, id.utf8.count == 10 else {
                throw AttestationSetupError("\(name) must be 10 capital letters and digits, as Apple's site shows it")
            }
        }
        self.key = key
        self.keyID = keyID
        self.teamID = teamID
    }

    /// Names the key and the team.
    public var description: String { "DeviceCheckCredentials(\(keyID), \(teamID))" }

    /// Shows neither the key nor the JWT.
    public var customMirror: Mirror { Mirror(self, children: ["keyID": keyID, "teamID": teamID]) }

    /// The JWT to send. Of calls that make one at the same moment, all return the first that was finished.
    package func token(at now: Date, after refused: String? = nil) async throws -> String {
        if let token = current.current, token.serves(at: now, after: refused) { return token.text }
        let fresh = Token(text: try await sign(at: now), issuedAt: now, isReplacement: refused != nil)
        return current.withLock { current in
            if let token = current, token.serves(at: now, after: refused) { return token.text }
            current = fresh
            return fresh.text
        }
    }

    /// RFC 7515 §7.1. The IDs need no escaping.
    private func sign(at now: Date) async throws -> String {
        let header: String = #"{"alg":"ES256","kid":"\#(keyID)"}"#
        let claims: String = #"{"iss":"\#(teamID)","iat":\#(try now.unixMilliseconds() / 1000)}"#
        let input: String = [header, claims].map { Self.encode(Data($0.utf8)) }.joined(separator: ".")
        let der: Data = try await key.signature(for: Data(input.utf8))
        // RFC 7518 §3.4 wants r and s, not DER.
        guard let raw = try? P256Signature.raw(fromDER: der) else {
            throw AttestationSetupError("OpenSSL made a signature that is not ECDSA's; check its installation")
        }
        return "\(input).\(Self.encode(raw))"
    }

    private static func encode(_ bytes: Data) -> String {
        String(bytes.base64EncodedString().compactMap { $0 == "+" ? "-" : $0 == "/" ? "_" : $0 == "=" ? nil : $0 })
    }
}

extension Date {
    func unixMilliseconds() throws(AttestationSetupError) -> Int64 {
        guard let count = Int64(exactly: (timeIntervalSince1970 * 1000).rounded(.down)) else {
            throw AttestationSetupError("the client's clock gives no usable time; check `now` in its configuration")
        }
        return count
    }
}
