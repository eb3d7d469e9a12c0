extension AndroidReader {
    /// Nil if it is absent, or names a resource that can't be found, which is logged.
    func attribute(_ name: String, of tag: Tag) -> String? {
        tag.attributes[name].flatMap { lookingUp($0, at: tag.place) }
    }

    /// The text of the element, which is then closed.
    mutating func text(of tag: Tag) throws(MalformedDocument) -> String {
        let text: String = try xml.text().trimmed
        return lookingUp(text, at: tag.place) ?? text
    }

    private func lookingUp(_ text: String, at place: Place) -> String? {
        guard text.trimmed.isAndroidValue else { return text }
        do { return try readValue(text.trimmed) } catch {
            log.error(at: place, "\(text.excerpt): \(error)")
            return nil
        }
    }

    func boolean(_ name: String, of tag: Tag) -> Bool? {
        guard let text = attribute(name, of: tag) else { return nil }
        if let value = Bool(text.trimmed.lowercased()) { return value }
        log.error(at: tag.place, "\(name) is \(text.quoted); write true or false")
        return nil
    }

    /// Android ignores an attribute that it doesn't know. One that looks like a slip for a rule is an error here.
    func checkAttributes(of tag: Tag) {
        let known: [String] = Self.attributes[tag.name] ?? []
        for name in tag.attributes.keys.sorted() where !known.contains(name) {
            let word: String = name.split(separator: ":").last.map(String.init) ?? name
            if name == "xmlns" || name.hasPrefix("xmlns:") || name.hasPrefix("tools:") { continue }
            let spelling = Spelling(word)
            if let meant = spelling.nearest(in: known) {
                log.error(at: tag.place, "the attribute \(name.quoted) is unknown; did you mean \(meant)?")
            } else if spelling.contains("subdomain"), tag.attributes[name]?.trimmed.lowercased() != "false" {
                log.error(at: tag.place, "\(name.quoted) has no effect; write includeSubdomains on each <domain>")
            } else {
                log.warning(at: tag.place, "the attribute \(name.quoted) is left out: it has no meaning here")
            }
        }
    }

    private static let attributes: [String: [String]] = [
        "base-config": ["cleartextTrafficPermitted"], "domain-config": ["cleartextTrafficPermitted"],
        "domain": ["includeSubdomains"], "pin-set": ["expiration"], "pin": ["digest"],
        "certificates": ["src", "overridePins"], "certificateTransparency": ["enabled"], "domainEncryption": ["mode"],
        "trustkit-config": ["enforcePinning", "disableDefaultReportUri"],
    ]
}
