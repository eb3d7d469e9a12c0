import FoundationEssentials
import PinlatchSupport

/// What a fake device reports of its operating system and of the app's build.
public struct FakeAppleSystem: Hashable, Sendable {
    /// Such as `iphoneos` or `macosx`.
    public var platform: String?
    /// Such as `27.0`.
    public var version: String
    /// How the app was distributed, or nil to leave that out.
    public var validationCategory: ValidationCategory?
    /// The app's version, or nil to leave that out.
    public var bundleVersion: String?
    /// The policy that guards the key, or nil to leave that out.
    public var accessPolicy: Data?

    /// An iPhone from before the extensions.
    public static let iOS26: Self = .init(platform: "iphoneos", version: "26.0")

    /// An iPhone that reports the app's category and version.
    public static func iOS27(category: ValidationCategory = .appStore, bundleVersion: String = "1") -> Self {
        Self(platform: "iphoneos", version: "27.0", validationCategory: category, bundleVersion: bundleVersion)
    }

    /// A Mac whose keys have the access policy that App Attest requires.
    public static func macOS27(category: ValidationCategory = .appStore, bundleVersion: String? = nil) -> Self {
        Self(
            platform: "macosx", version: "27.0", validationCategory: category, bundleVersion: bundleVersion,
            accessPolicy: Data(base64Encoded: CredentialCertificate.macAccessPolicy))
    }

    /// The end of the authenticator data. It is empty if there is nothing to report.
    var extensions: Data {
        var entries: [CBOR.Entry] = []
        if let bundleVersion { entries.append(CBOR.Entry(.text("apple_bundle_version_01"), .text(bundleVersion))) }
        if let validationCategory {
            let bytes = Data(Data(bigEndian: UInt64(validationCategory.rawValue), width: 4).reversed())
            entries.append(CBOR.Entry(.text("apple_validation_category_01"), .bytes(bytes)))
        }
        return entries.isEmpty ? Data() : CBOR.map(entries).encoding
    }

    /// The DER of the leaf's extensions, by identifier.
    var certificateExtensions: [String: Data] {
        var fields = Data(version.utf8).tagged(0x04).tagged(0xbf, 0x8a, 0x78)
        if let platform { fields += Data(platform.utf8).tagged(0x04).tagged(0xbf, 0x88, 0x02) }
        var values: [String: Data] = [CredentialCertificate.systemOID: fields.tagged(0x30)]
        values[CredentialCertificate.accessPolicyOID] = accessPolicy?.tagged(0x04).tagged(0xa3).tagged(0x30)
        return values
    }
}
