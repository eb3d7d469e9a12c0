import Foundation

/// An object from a real Apple device, with the values that were recorded for it.
package struct AppAttestSample: Decodable, Sendable {
    package struct Receipt: Decodable, Sendable {
        package let type: String
        package let creationTime: Date
        package let riskMetric: Int?
        package let notBefore: Date?
        package let expirationTime: Date
    }

    package struct Extensions: Decodable, Sendable {
        private enum CodingKeys: String, CodingKey {
            case category = "apple_validation_category_01"
            case version = "apple_bundle_version_01"
        }

        package let category: UInt32?
        package let version: String?
    }

    package struct Expected: Decodable, Sendable {
        package let publicKey: Data?
        package let extensions: Extensions?
        package let platform: String?
        package let osVersion: String?
        package let leafNotBefore: Date?
        package let leafNotAfter: Date?
        package let counter: UInt32?
        package let receipt: Receipt?
    }

    package let id: String
    package let kind: String
    package let teamId: String
    package let bundleId: String
    package let environment: String?
    package let timestamp: Date?
    package let keyId: String
    package let publicKey: Data?
    package let clientDataHash: Data?
    package let clientData: Data?
    package let previousCounter: UInt32?
    package let object: Data
    package let expected: Expected

    package var appID: String { "\(teamId).\(bundleId)" }

    package static func all() throws -> [AppAttestSample] {
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .custom { decoder in
            let text = try String(from: decoder)
            return try Date.ISO8601FormatStyle(includingFractionalSeconds: text.contains(".")).parse(text)
        }
        let file: URL = Locations.corpora.appending(path: "app-attest/cases.json")
        return try decoder.decode([AppAttestSample].self, from: Data(contentsOf: file))
    }
}
