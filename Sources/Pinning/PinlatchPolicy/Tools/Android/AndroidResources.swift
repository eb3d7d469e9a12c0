import FoundationEssentials
import Glibc
import PinlatchSupport

/// The resources that an Android configuration can name, as the build would merge them from the app's source sets.
struct AndroidResources {
    private struct Fault: Error, CustomStringConvertible {
        let description: String
    }

    /// The `res` folders that are certainly in the build, the one that wins first.
    private let merged: [URL]
    /// Those of flavours that may be, since no variant was named.
    private let flavours: [URL]
    private let rawFolder: URL?
    private let ownFolder: URL

    /// With no `variant`, it is the release build of the source set that `config` is in.
    init(for config: URL, variant: String?, rawFolder: URL?) throws {
        ownFolder = config.absoluteURL.standardized.deletingLastPathComponent()
        self.rawFolder = rawFolder
        let res: URL = ownFolder.deletingLastPathComponent()
        let own: String = res.deletingLastPathComponent().lastPathComponent
        let sources: URL = res.deletingLastPathComponent().deletingLastPathComponent()
        guard res.lastPathComponent == "res", sources.lastPathComponent == "src" else {
            guard variant == nil else { throw Fault(description: "a variant needs the file in src/NAME/res/xml") }
            (merged, flavours) = ([res], [])
            return
        }
        let sets: [String] = try Self.contents(of: sources).filter { !Self.words(of: $0).contains("test") || $0 == own }
        let words: [String] = Self.words(of: variant ?? own).filter { $0 != "main" }
        let build: [String] = variant == nil && own == "main" ? ["release"] : words
        let order: [String] = (Self.precedence(of: sets, in: build) + [own, "main"]).withoutRepeats
        let known: [String] = sets.flatMap(Self.words) + ["debug", "release"]
        if let unknown = words.first(where: { !known.contains($0) }) {
            throw Fault(
                description: "the variant has \(unknown.quoted), which is in none of the source sets "
                    + "\(sets.joined(separator: ", ").printable); mend it, or leave it out if it has no folder")
        }
        // Nothing says whether another source set than these is a flavour, which `release` overrides, or a build type.
        let isOpen: (String) -> Bool = { set in
            guard variant == nil, !order.contains(set), !Self.words(of: set).contains("debug") else { return false }
            return ["main", "debug", "release"].contains(own)
                ? set != "release" : set == "release" && !words.contains("debug")
        }
        merged = order.map { sources.appending(path: "\($0)/res") }
        flavours = sets.filter(isOpen).map { sources.appending(path: "\($0)/res") }
        for set in order.prefix(while: { $0 != own }) + sets.filter(isOpen) {
            let other: URL = sources.appending(path: "\(set)/res/xml/\(config.lastPathComponent)")
            guard access(other.path, F_OK) != 0 else {
                throw Fault(
                    description: isOpen(set)
                        ? "some builds use \(other.path.printable) in its place; import that, or name the build with --variant"
                        : "this build uses \(other.path.printable) in its place; import that")
            }
        }
    }

    func certificates(named name: String) throws -> [X509Certificate] {
        let found: [X509Certificate]? =
            if let rawFolder { try Self.certificates(named: name, in: rawFolder) } else {
                try choose { try Self.certificates(named: name, in: $0.appending(path: "raw")) }
                    ?? Self.certificates(named: name, in: ownFolder)
            }
        guard let found else {
            let places: [String] = (rawFolder.map { [$0] } ?? merged.map { $0.appending(path: "raw") }).map(\.path)
            throw Fault(
                description: "there is no such file in \(places.joined(separator: " or ").printable); "
                    + "name the build with --variant, or the app's res/raw folder with --raw")
        }
        return found
    }

    /// The text of `@bool/NAME` or `@string/NAME`, which may itself name another.
    func value(of reference: String) throws -> String {
        var text: String = reference
        for _ in 0..<8 {
            guard let slash = text.firstIndex(of: "/"), text.isAndroidValue else { return text }
            let (type, name) = (String(text[..<slash].dropFirst()), String(text[slash...].dropFirst()))
            guard let found = try choose({ try Self.value(type, named: name, in: $0) }) else {
                throw Fault(
                    description: "no file in res/values has \(text.quoted); name the build with --variant, or if "
                        + "Gradle makes it, write the value itself")
            }
            text = found
        }
        throw Fault(description: "its references go round in a circle")
    }

    /// What the build would take, unless a flavour that may be in it has something else.
    private func choose<Value: Equatable>(_ find: (URL) throws -> Value?) throws -> Value? {
        var chosen: Value?
        for res in merged where chosen == nil { chosen = try find(res) }
        for res in flavours {
            guard let other = try find(res) else { continue }
            guard chosen ?? other == other else {
                let flavour: String = res.deletingLastPathComponent().lastPathComponent.printable
                throw Fault(description: "it differs in \(flavour); name the build, as in --variant \(flavour)Release")
            }
            chosen = other
        }
        return chosen
    }

    // MARK: Source sets

    /// Gradle's order: the whole variant, its build type, its flavours together, and then each flavour.
    private static func precedence(of sets: [String], in build: [String]) -> [String] {
        func rank(_ set: String) -> Int? {
            let words: [String] = words(of: set)
            guard !words.isEmpty, let place = build.firstRange(of: words) else { return nil }
            return (place.upperBound == build.count ? 0 : 10_000) + place.lowerBound * 100 - words.count
        }
        return sets.compactMap { set in rank(set).map { ($0, set) } }.sorted { $0 < $1 }.map(\.1)
    }

    /// `freeRelease` is `free` and `release`.
    private static func words(of name: String) -> [String] {
        name.flatMap { $0.isUppercase ? " " + $0.lowercased() : String($0) }.split(separator: " ").map { String($0) }
    }

    // MARK: Files

    /// A resource is named by its file's name without the extension.
    private static func certificates(named name: String, in folder: URL) throws -> [X509Certificate]? {
        let files: [URL] = try files(in: folder).filter { $0.lastPathComponent.prefix { $0 != "." } == name }
        guard files.count <= 1 else {
            let names: String = files.map(\.lastPathComponent).joined(separator: " or ")
            throw Fault(description: "it could be \(names.printable); keep one of them")
        }
        return try files.first.map { try X509Certificate.all(in: Data(readingFile: $0)) }
    }

    /// A folder such as `values-v24` gives some devices another value, and a policy has only one.
    private static func value(_ type: String, named name: String, in res: URL) throws -> String? {
        var found: Set<String> = []
        for folder in try contents(of: res) where folder == "values" || folder.hasPrefix("values-") {
            for file in try files(in: res.appending(path: folder)) where file.pathExtension == "xml" {
                let xml = try Data(readingFile: file)
                guard xml.filter({ $0 != 0 }).range(ofMarker: name.utf8) != nil else { continue }
                do { found.formUnion(try values(type, named: name, in: xml)) } catch {
                    throw Fault(description: "\(file.path.printable): \(error.message)")
                }
            }
        }
        guard found.count <= 1 else {
            throw Fault(description: "it has several values in \(res.path.printable); write the one that is meant")
        }
        return found.first
    }

    private static func values(_ type: String, named name: String, in file: Data) throws(MalformedDocument) -> [String]
    {
        var xml = try XMLTokenizer([UInt8](file))
        guard try xml.root()?.name == "resources" else { return [] }
        var found: [String] = []
        while let tag = try xml.child() {
            guard tag.attributes["name"] == name, (tag.name == "item" ? tag.attributes["type"] : tag.name) == type
            else {
                try xml.skipElement()
                continue
            }
            let text: String = try xml.text().trimmed
            let isQuoted: Bool = text.count >= 2 && text.hasPrefix("\"") && text.hasSuffix("\"")
            found.append(isQuoted ? String(text.dropFirst().dropLast()) : text)
        }
        return found
    }

    /// Only regular files, since opening a pipe would wait for ever.
    private static func files(in folder: URL) throws -> [URL] {
        try contents(of: folder).map { folder.appending(path: $0) }.filter { stat.of($0.path)?.isA(S_IFREG) == true }
    }

    /// A folder that is absent is empty. One that can't be read is an error, lest the next folder answer for it.
    private static func contents(of folder: URL) throws -> [String] {
        let path: String = try folder.localPath()
        guard access(path, F_OK) == 0 else { return [] }
        do { return try FileManager.default.contentsOfDirectory(atPath: path).sorted() } catch {
            throw UnreadableFile(path: path, reason: "it is not a folder that can be listed")
        }
    }
}

extension String {
    var isAndroidValue: Bool { hasPrefix("@bool/") || hasPrefix("@string/") }
}
