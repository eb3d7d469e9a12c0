import FoundationEssentials
import PinlatchOpenSSL

/// A DSSE envelope (Dead Simple Signing Envelope, version 1) around a policy. Having one says nothing about who signed.
package struct UpdateEnvelope {
    package static let payloadType: String = "application/vnd.pinlatch.policy+plist"

    package let payload: Data
    /// A `keyID` needs no escape in JSON.
    package var signatures: [(bytes: Data, keyID: String)]

    package init(payload: Data, signatures: [(bytes: Data, keyID: String)]) {
        self.payload = payload
        self.signatures = signatures
    }

    init(update: Data) throws(UpdateRejection) {
        do { try self.init(parsing: update) } catch {
            throw UpdateRejection(.malformed, "the update is not a signed policy: \(error.message)")
        }
    }

    /// Fields that DSSE doesn't define are ignored, as it asks. `keyid`, which no signature covers, is only passed on.
    package init(parsing json: Data) throws(MalformedDocument) {
        let root = Field(root: try JSONReader.read(json))
        let type: Field = try root.requiredMember("payloadType")
        guard type.value.string?.utf8.elementsEqual(Self.payloadType.utf8) == true else {
            throw type.mistyped(expected: Self.payloadType.quoted)
        }
        let list: Field = try root.requiredMember("signatures")
        guard list.value.items?.count ?? 0 <= PolicyLimits.signatures else {
            throw list.fault("passes the limit of \(PolicyLimits.signatures) signatures")
        }
        signatures = try list.elements().map { (item) throws(MalformedDocument) in
            let name: String = (try? item.member("keyid"))?.value.string ?? ""
            return (try Self.bytes(item.requiredMember("sig")), name.utf8.allSatisfy(\.isHostCharacter) ? name : "")
        }
        payload = try Self.bytes(root.requiredMember("payload"))
    }

    /// What is signed: DSSE's pre-authentication encoding, which binds the payload to its type.
    package static func message(for payload: Data) -> Data {
        Data("DSSEv1 \(payloadType.utf8.count) \(payloadType) \(payload.count) ".utf8) + payload
    }

    /// The different keys that have signed the payload as it stands.
    func signers(among keys: [UpdatePublicKey]) -> [UpdatePublicKey] {
        let message: Data = Self.message(for: payload)
        return keys.withoutRepeats.filter { listed in
            guard let key = try? AsymmetricKey(subjectPublicKeyInfo: listed.der), key.kind == .ed25519 else {
                return false
            }
            return signatures.contains { key.verify($0.bytes, of: message) }
        }
    }

    package var json: Data {
        let list: [String] = signatures.map {
            "{\"keyid\": \"\($0.keyID)\", \"sig\": \"\($0.bytes.base64EncodedString())\"}"
        }
        let text: String = """
            {
              "payloadType": "\(Self.payloadType)",
              "payload": "\(payload.base64EncodedString())",
              "signatures": [\(list.joined(separator: ", "))]
            }

            """
        return Data(text.utf8)
    }

    /// DSSE allows either alphabet of RFC 4648.
    private static func bytes(_ field: Field) throws(MalformedDocument) -> Data {
        let digits: [UInt8]? = field.value.string?.utf8.map {
            $0 == .ascii("-") ? .ascii("+") : $0 == .ascii("_") ? .ascii("/") : $0
        }
        guard let bytes = digits.flatMap({ Data(lenientBase64: $0) }) else {
            throw field.mistyped(expected: "a string in base64")
        }
        return bytes
    }
}
