files-ask-away = { $read } Was möchten Sie wissen?
files-not-settled = { $file } habe ich nicht gelesen, da es zwei Lesarten gibt. Senden Sie die Datei erneut, um das zu klären.
files-not-a-table = { $file } habe ich nicht gelesen, da es keine Tabelle ist.
files-too-many = Ich kann höchstens { $most } Dateien auf einmal lesen.
files-not-fetched = Ich konnte { $file } nicht abrufen: { $why }.
files-elsewhere = die Datei liegt nicht in { $platform }. Laden Sie eine Kopie hoch
files-unmatched =
    { $count } der { $rows } Zeilen von { $file } { $count ->
        [one] hat
       *[other] haben
    } keinen Treffer in { $key }.
files-all-matched =
    Jede Zeile von { $file } hat einen Treffer in { $key } ({ $rows } { $rows ->
        [one] Zeile
       *[other] Zeilen
    }).
files-unmatched-unknown = Ich konnte nicht zählen, wie viele Zeilen von { $file } keinen Treffer in { $key } haben.
files-look-ups = Der Abgleich von { $column } mit einer maskierten Spalte überschreitet die Grenze von { $cap } Werten pro Person und Tag. Nutzen Sie eine andere Spalte oder eine kürzere Liste. Wer Tally betreibt, kann limits.masked_look_ups erhöhen.
files-side-cut = Für diese Verknüpfung müssen erst die Zeilen von { $tables } geholt werden, und sie passen nicht in ein Ergebnis ({ $rows } Zeilen oder dessen Größe). Ein Teil ergäbe eine falsche Zahl. Filtern Sie sie, oder summieren Sie sie in einer CTE, die nur diese Datenbank liest.
files-not-portable = Es sind zu viele Zeilen für { $engine }. Die Verknüpfung läuft daher in SQLite, wo `{ $part }` etwas anderes bedeuten kann. Verschieben Sie es in eine CTE, die nur die Datenbank liest, oder nutzen Sie einfacheres SQL.
files-other-needs-approval = Dieser Teil von { $database } braucht eine Freigabe. Fragen Sie danach in einer eigenen Frage.
files-other-filtered = Enthalten sind nur die Zeilen von { $table }, die Sie sehen dürfen.
files-no-schedule = Diese Antwort beruht auf einer Datei, die abläuft, und lässt sich daher nicht planen.
files-no-approval = Diese Antwort beruht auf einer Datei dieser Unterhaltung und lässt sich daher nicht für andere freigeben.
files-nothing-to-export = Hier gibt es kein Ergebnis zum Exportieren. Stellen Sie zuerst eine Frage.
files-workbook = Die Antwort als Excel-Arbeitsmappe.
files-workbook-cut = Damit sie hier passt, enthält die Arbeitsmappe je Blatt nur die ersten { $rows } Zeilen.
