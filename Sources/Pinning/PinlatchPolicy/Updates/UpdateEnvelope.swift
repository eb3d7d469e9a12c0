import FoundationEssentials

/// A DSSE envelope (Dead Simple Signing Envelope, version 1) around a policy. Having one says nothing about who signed.
package struct UpdateEnvelope {
    package static let payloadType: String = "application/vnd.pinlatch.policy+plist"

    package let payload: Data
    package let signatures: [Data]

    /// Fields that DSSE doesn't define are ignored, as it asks, and so is `keyid`, which no signature covers.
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
            try Self.bytes(item.requiredMember("sig"))
        }
        payload = try Self.bytes(root.requiredMember("payload"))
    }

    /// What is signed: DSSE's pre-authentication encoding, which binds the payload to its type.
    package static func message(for payload: Data) -> Data {
        Data("DSSEv1 \(payloadType.utf8.count) \(payloadType) \(payload.count) ".utf8) + payload
    }

    /// `keyID` must need no escape in JSON.
    package static func json(payload: Data, signature: Data, keyID: String) -> Data {
        let text: String = """
            {
              "payloadType": "\(payloadType)",
              "payload": "\(payload.base64EncodedString())",
              "signatures": [{"keyid": "\(keyID)", "sig": "\(signature.base64EncodedString())"}]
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
