import FoundationEssentials

/// Pins, anchors and TrustKit's settings.
extension AndroidReader {
    mutating func pins(_ element: Tag) throws(MalformedDocument) -> AndroidConfig.Pins {
        var hashes: [SPKIHash] = []
        var seen: Set<String> = []
        while let tag = try child(of: element, among: ["pin"], seen: &seen) {
            if tag.attributes["digest"]?.trimmed.uppercased() != "SHA-256" {
                log.error(at: tag.place, "needs digest=\"SHA-256\", the only kind of pin there is")
            }
            // Android's base64 may be broken across lines.
            let text: String = try self.text(of: tag).filter { !$0.isWhitespace }
            do { hashes.append(try SPKIHash(text)) } catch { log.error(at: tag.place, error.description) }
        }
        if seen.isEmpty { log.warning(at: element.place, "is empty, so its hosts are not pinned, as on Android") }
        return AndroidConfig.Pins(hashes: hashes, expiration: expiration(of: element))
    }

    mutating func trust(_ element: Tag) throws(MalformedDocument) -> AndroidConfig.Trust {
        var trust = AndroidConfig.Trust(place: element.place)
        var seen: Set<String> = []
        while let tag = try child(of: element, among: ["certificates"], seen: &seen) {
            try close(tag)
            if boolean("overridePins", of: tag) == true { trust.pinOverride = tag.place }
            switch attribute("src", of: tag)?.trimmed ?? "" {
            case "system": trust.hasSystemRoots = true
            case "user":
                trust.hasUserRoots = true
                log.warning(
                    at: tag.place, "user roots are left out: Linux has no store of them apart from the system's")
            case let source: trust.certificates += certificates(in: source, at: tag.place)
            }
        }
        return trust
    }

    mutating func readTrustKit(_ element: Tag, into config: inout AndroidConfig) throws(MalformedDocument) {
        config.trustKit = element.place
        config.enforcesPins = boolean("enforcePinning", of: element)
        config.disablesDefaultReportURL = boolean("disableDefaultReportUri", of: element)
        var urls: [String] = []
        var seen: Set<String> = []
        while let tag = try child(of: element, among: ["report-uri"], seen: &seen) {
            let text: String = try self.text(of: tag)
            // The text is never shown: it may hold a token.
            if let url = URL(string: text, encodingInvalidCharacters: false), url.scheme?.lowercased() == "https",
                url.host()?.isEmpty == false, url.user() == nil
            {
                urls.append(text)
            } else {
                log.warning(at: tag.place, "left out: reports go only to an https URL with no user name")
            }
        }
        config.reportURLs = seen.isEmpty ? nil : urls
    }

    /// Android also takes a month or a day of one digit.
    private func expiration(of tag: Tag) -> Date? {
        guard let text = attribute("expiration", of: tag) else { return nil }
        let day: String = text.trimmed.split(separator: "-", omittingEmptySubsequences: false)
            .map { $0.count == 1 ? "0" + $0 : String($0) }.joined(separator: "-")
        if day.utf8.count == 10, let date = Date(iso8601: day) { return date }
        log.error(at: tag.place, "the expiration \(text.quoted) is not a day; write it as in 2027-03-01")
        return nil
    }

    private func certificates(in source: String, at place: Place) -> [X509Certificate] {
        let prefix: String = "@raw/"
        let name = String(source.dropFirst(prefix.count))
        guard source.hasPrefix(prefix), !name.isEmpty, name.utf8.allSatisfy(\.isHostCharacter) else {
            log.error(at: place, "src is \(source.quoted); write system, user or @raw/NAME, with no file extension")
            return []
        }
        do { return try readRaw(name) } catch {
            log.error(at: place, "\(source.excerpt): \(error)")
            return []
        }
    }
}
