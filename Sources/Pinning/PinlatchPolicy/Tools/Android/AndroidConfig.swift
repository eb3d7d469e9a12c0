import FoundationEssentials

/// A `base-config` or a `domain-config`. Nil stands for what it leaves to its parent.
struct AndroidConfig {
    struct Domain {
        let name: String
        let includesSubdomains: Bool
        let place: Place
    }

    struct Pins {
        let hashes: [SPKIHash]
        let expiration: Date?
    }

    /// A `trust-anchors` element.
    struct Trust {
        var hasSystemRoots: Bool = false
        var hasUserRoots: Bool = false
        /// The contents of its `@raw` resources.
        var certificates: [X509Certificate] = []
        /// A source whose chains Android excuses from the pins.
        var pinOverride: Place?
        let place: Place

        static let platformDefault: Trust = .init(hasSystemRoots: true, place: .root)
    }

    let place: Place
    var domains: [Domain] = []
    var children: [AndroidConfig] = []
    var allowsCleartext: Bool?
    /// Whether `allowsCleartext` is written on this very element.
    var statesCleartext = false
    var pins: Pins?
    var trust: Trust?
    var requiresTransparency: Placed<Bool>?
    /// The `trustkit-config` element, which holds the three settings below.
    var trustKit: Place?
    var enforcesPins: Bool?
    var disablesDefaultReportURL: Bool?
    var reportURLs: [String]?

    var isPinned: Bool { pins?.hashes.isEmpty == false }
    var isTransparent: Bool { requiresTransparency?.value == true }

    /// This config and all that are nested in it, each with what it inherits filled in.
    func flattened(under parent: AndroidConfig) -> [AndroidConfig] {
        var config: AndroidConfig = self
        config.statesCleartext = allowsCleartext != nil
        config.allowsCleartext = allowsCleartext ?? parent.allowsCleartext
        config.pins = pins ?? parent.pins
        config.trust = trust ?? parent.trust
        config.trustKit = trustKit ?? parent.trustKit
        config.enforcesPins = enforcesPins ?? parent.enforcesPins
        config.disablesDefaultReportURL = disablesDefaultReportURL ?? parent.disablesDefaultReportURL
        config.reportURLs = reportURLs ?? parent.reportURLs
        // No log takes a private CA's certificates, so Android stops this inheritance at a config that names one.
        let namesPrivateRoots: Bool = trust.map { $0.hasUserRoots || !$0.certificates.isEmpty } ?? false
        config.requiresTransparency = requiresTransparency ?? (namesPrivateRoots ? nil : parent.requiresTransparency)
        return [config] + children.flatMap { $0.flattened(under: config) }
    }
}
