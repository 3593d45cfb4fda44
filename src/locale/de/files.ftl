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
files-no-approval = Diese Antwort beruht auf einer Datei oder einer zweiten Datenbank und lässt sich daher nicht für andere freigeben.
files-nothing-to-export = Hier gibt es kein Ergebnis zum Exportieren. Stellen Sie zuerst eine Frage.
files-workbook = Die Antwort als Excel-Arbeitsmappe.
files-workbook-cut = Damit sie hier passt, enthält die Arbeitsmappe je Blatt nur die ersten { $rows } Zeilen.
sheet-read =
    { $rows } { $rows ->
        [one] Zeile
       *[other] Zeilen
    } und { $columns } { $columns ->
        [one] Spalte
       *[other] Spalten
    } als { $table } gelesen.
sheet-left-out = Ausgelassen: { $parts }.
sheet-title-lines =
    { $count } { $count ->
        [one] Titelzeile
       *[other] Titelzeilen
    }
sheet-total-rows =
    { $count } { $count ->
        [one] Summenzeile
       *[other] Summenzeilen
    }
sheet-footnotes =
    { $count } { $count ->
        [one] Fußnote
       *[other] Fußnoten
    }
sheet-repeated-headers =
    { $count } wiederholte { $count ->
        [one] Kopfzeile
       *[other] Kopfzeilen
    }
sheet-blank-rows =
    { $count } { $count ->
        [one] Leerzeile
       *[other] Leerzeilen
    }
sheet-hidden-sheets =
    { $count } { $count ->
        [one] ausgeblendetes Blatt
       *[other] ausgeblendete Blätter
    }
sheet-other-columns = { $count } weitere Spalten
sheet-no-header = Ich fand keine Überschriften, die erste Zeile zählt daher als Daten.
sheet-assumed-header = Die erste Zeile habe ich als Überschriften genommen.
sheet-joined-header = Die Überschriften habe ich aus { $lines } Zeilen gebildet.
sheet-long-rows =
    In { $rows } { $rows ->
        [one] Zeile
       *[other] Zeilen
    } stehen Zellen hinter der letzten Überschrift; sie könnten verrutscht sein.
sheet-lone-cells =
    Ich habe { $rows } { $rows ->
        [one] Zeile
       *[other] Zeilen
    } mit nur einer gefüllten Zelle behalten.
sheet-side-by-side = Eine leere Spalte teilt sie, es könnten also Tabellen nebeneinander sein.
sheet-total-differs = Die Summe in der Datei ist nicht die Summe ihrer Zeilen.
sheet-unproved-totals =
    Ich habe { $rows } als Summe bezeichnete { $rows ->
        [one] Zeile
       *[other] Zeilen
    } behalten, da die Zahlen nicht die Summen anderer Zeilen sind.
sheet-first-row-sums = Die erste Zeile scheint eine Summe zu sein; wer alle Zeilen addiert, zählt doppelt.
sheet-last-row-sums = Die letzte Zeile habe ich behalten, obwohl sie der Summe der anderen entspricht.
sheet-read-as-empty =
    In { $column } habe ich { $cells } { $cells ->
        [one] Zelle
       *[other] Zellen
    } { $lacking } als leer gelesen.
sheet-kept-as-text =
    { $column } bleibt Text, wegen { $cells } { $cells ->
        [one] Zelle
       *[other] Zellen
    } { $lacking }.
sheet-no-number = ohne Zahl
sheet-no-date = ohne Datum
sheet-no-truth = ohne Wahrheitswert
sheet-mixed-units = { $column } bleibt Text, wegen gemischter Einheiten.
sheet-mixed-spellings = { $column } bleibt Text, da sich die Schreibweisen widersprechen.
sheet-two-readings = { $column } bleibt Text, da es zwei Lesarten gibt.
sheet-moved-to-utc = Die Zeiten in { $column } habe ich in UTC umgerechnet.
sheet-short-years-day = { $column } habe ich als Tag, Monat und Jahr von 1950 bis 2049 gelesen.
sheet-short-years-month = { $column } habe ich als Monat, Tag und Jahr von 1950 bis 2049 gelesen.
sheet-encoding = Den Text habe ich als { $name } gelesen.
sheet-unsaved-formulas = Formeln ohne gespeichertes Ergebnis sind leer; Speichern in Excel füllt sie.
sheet-ask-number = Hat { $example } in der Spalte { $column } Nachkommastellen oder Tausender?
sheet-ask-date = Steht bei { $example } in der Spalte { $column } der Tag oder der Monat zuerst?
sheet-a-little-over = Etwas über { $whole }
sheet-decimal-comma = Dezimalkomma
sheet-decimal-point = Dezimalpunkt
sheet-day-first = Tag zuerst
sheet-month-first = Monat zuerst
sheet-too-large = Die Datei ist größer als { $most } MB; mehr kann ich nicht lesen.
sheet-too-many-rows = Die Datei hat über eine Million Zeilen; mehr kann ich nicht lesen.
sheet-too-many-columns = Die Datei hat über { $most } Spalten; mehr kann ich nicht lesen.
sheet-too-many-cells = Die Datei hat über { $most } Zellen; mehr kann ich nicht lesen.
sheet-too-many-tables = Die Datei hat über { $most } Tabellen. Senden Sie nur die nötigen Blätter.
sheet-unpacks-too-large = Entpackt ist die Datei zu groß. Senden Sie nur die nötigen Zeilen und Spalten.
sheet-far-cell = Ein Blatt hat eine Zelle in Zeile { $row }, Spalte { $column }; ich lese bis zu einer Million Zeilen und { $most } Spalten. Ist sie ein Versehen, löschen Sie sie und senden Sie die Datei erneut.
sheet-encrypted = Die Datei ist verschlüsselt. Senden Sie eine Kopie ohne Passwort.
sheet-unsupported = Die Datei ist { $what }, und das kann ich nicht als Tabelle lesen. Senden Sie sie als CSV oder XLSX.
sheet-damaged = Die Datei ist beschädigt oder unvollständig ({ $cause }). Speichern und senden Sie sie erneut.
sheet-unclosed-quote = Ein Anführungszeichen bei Zeile { $line } ist nicht geschlossen, daher ist unklar, wo die Zeilen enden.
sheet-empty = Die Datei ist leer.
sheet-is-document = ein Textdokument oder eine Präsentation
sheet-is-archive = ein Archiv
sheet-is-sparse-xls = eine XLS-Mappe mit zu weit verstreuten Zellen
sheet-is-odd-parquet = Parquet mit Brotli oder LZO
sheet-is-pdf = ein PDF
sheet-is-image = ein Bild
sheet-is-database = eine SQLite-Datenbank
sheet-is-binary = in einem Binärformat
sheet-is-html = eine Webseite (HTML)
sheet-is-xml = ein XML-Dokument
sheet-is-json = ein JSON-Dokument
workbook-about = Info
workbook-result = Ergebnis
workbook-question = Frage
workbook-answered = Beantwortet
workbook-summary = Überblick
workbook-sheet = Blatt
workbook-title = Titel
workbook-answer = Antwort
workbook-note = Hinweis
