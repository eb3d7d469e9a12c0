import FoundationEssentials

/// Reads the elements of a `network_security_config.xml`. A fault in a value is logged, and reading goes on.
struct AndroidReader {
    typealias Tag = XMLTokenizer.Tag

    var xml: XMLTokenizer
    let log: FindingLog
    /// Reads the certificates of the resource with this name.
    let readRaw: (_ name: String) throws -> [X509Certificate]
    /// Looks up `@bool/NAME` or `@string/NAME`.
    let readValue: (_ reference: String) throws -> String

    /// The `base-config`, with the outermost `domain-config` elements as its children.
    mutating func document() throws(MalformedDocument) -> AndroidConfig {
        guard let root = try xml.root(), root.name == "network-security-config" else {
            throw MalformedDocument(
                "this is not an Android network security configuration; give the source file from res/xml, "
                    + "whose outermost element is <network-security-config>", line: xml.line)
        }
        checkAttributes(of: root)
        var base = AndroidConfig(place: root.place)
        var children: [AndroidConfig] = []
        var seen: Set<String> = []
        while let tag = try child(of: root, among: ["base-config", "domain-config", "debug-overrides"], seen: &seen) {
            switch tag.name {
            case "base-config": base = try config(tag)
            case "domain-config": children.append(try config(tag))
            default: try skipDebugOverrides(tag)
            }
        }
        try xml.finish(after: root)
        base.children = children
        return base
    }

    /// Opens the next child. Android skips an element that it doesn't know, but that may be a misspelt `pin-set`.
    mutating func child(of parent: Tag, among names: [String], seen: inout Set<String>) throws(MalformedDocument)
        -> Tag?
    {
        guard let tag = try xml.child() else { return nil }
        guard names.contains(tag.name) else {
            let advice: String =
                Spelling(tag.name).nearest(in: names).map { "did you mean <\($0)>?" }
                ?? (names.isEmpty ? "move it out" : "write one of " + names.map { "<\($0)>" }.joined(separator: ", "))
            throw MalformedDocument(
                "<\(tag.name.excerpt)> can't stand in <\(parent.name)>, and ignoring it could lose a rule; \(advice)",
                line: tag.line)
        }
        if !seen.insert(tag.name).inserted, !Self.repeatable.contains(tag.name) {
            log.error(at: tag.place, "appears twice in <\(parent.name)>; merge the two")
        }
        checkAttributes(of: tag)
        return tag
    }

    /// Closes an element that holds nothing.
    mutating func close(_ tag: Tag) throws(MalformedDocument) {
        var seen: Set<String> = []
        _ = try child(of: tag, among: [], seen: &seen)
    }

    private mutating func config(_ element: Tag) throws(MalformedDocument) -> AndroidConfig {
        let isBase: Bool = element.name == "base-config"
        let names: [String] =
            (isBase ? [] : ["domain", "pin-set", "domain-config", "trustkit-config"])
            + ["trust-anchors", "certificateTransparency", "domainEncryption"]
        var config = AndroidConfig(place: element.place)
        config.allowsCleartext = boolean("cleartextTrafficPermitted", of: element)
        var seen: Set<String> = []
        while let tag = try child(of: element, among: names, seen: &seen) {
            switch tag.name {
            case "domain":
                config.domains.append(
                    AndroidConfig.Domain(
                        name: try text(of: tag),
                        includesSubdomains: boolean("includeSubdomains", of: tag) ?? false, place: tag.place))
            case "domain-config": config.children.append(try self.config(tag))
            case "pin-set": config.pins = try pins(tag)
            case "trust-anchors": config.trust = try trust(tag)
            case "trustkit-config": try readTrustKit(tag, into: &config)
            case "certificateTransparency": config.requiresTransparency = try transparency(tag)
            default: try skipDomainEncryption(tag)
            }
        }
        if !isBase, config.domains.isEmpty { log.error(at: element.place, "names no host; add a <domain>") }
        return config
    }

    private mutating func transparency(_ tag: Tag) throws(MalformedDocument) -> Placed<Bool>? {
        if tag.attributes["enabled"] == nil { log.error(at: tag.place, "add enabled=\"true\" or enabled=\"false\"") }
        try close(tag)
        return boolean("enabled", of: tag).map { Placed($0, at: tag.place) }
    }

    private mutating func skipDomainEncryption(_ tag: Tag) throws(MalformedDocument) {
        try close(tag)
        if tag.attributes["mode"]?.trimmed.lowercased() == "disabled" { return }
        log.warning(at: tag.place, "left out: there is no Encrypted Client Hello, so the host's name is sent openly")
    }

    private mutating func skipDebugOverrides(_ element: Tag) throws(MalformedDocument) {
        log.warning(at: element.place, "left out: a policy has no debug mode; give test roots to a test's client")
        var seen: Set<String> = []
        while let anchors = try child(of: element, among: ["trust-anchors"], seen: &seen) {
            while let tag = try child(of: anchors, among: ["certificates"], seen: &seen) { try close(tag) }
        }
    }

    private static let repeatable: Set<String> = ["domain-config", "domain", "pin", "certificates", "report-uri"]
}

extension XMLTokenizer.Tag {
    var place: Place { Place.root.key(name, line: line) }
}
