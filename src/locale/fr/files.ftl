files-ask-away = { $read } Que voulez-vous savoir ?
files-not-settled = Je n’ai pas lu { $file }, qui peut se lire de deux façons. Renvoyez-le pour trancher.
files-not-a-table = Je n’ai pas lu { $file }, qui n’est pas un tableau.
files-too-many = Je peux lire jusqu’à { $most } fichiers à la fois.
files-not-fetched = Je n’ai pas pu récupérer { $file } : { $why }.
files-elsewhere = il n’est pas stocké dans { $platform }. Envoyez-en une copie
files-unmatched =
    { $count } des { $rows } lignes de { $file } { $count ->
        [one] n’a
       *[other] n’ont
    } pas de correspondance dans { $key }.
files-all-matched =
    Chaque ligne de { $file } a une correspondance dans { $key } ({ $rows } { $rows ->
        [one] ligne
       *[other] lignes
    }).
files-unmatched-unknown = Je n’ai pas pu compter les lignes de { $file } sans correspondance dans { $key }.
files-look-ups = Comparer { $column } à une colonne masquée dépasserait la limite de { $cap } valeurs par personne et par jour. Utilisez une autre colonne ou une liste plus courte. La personne qui gère Tally peut relever limits.masked_look_ups.
files-side-cut = Cette jointure doit d’abord récupérer les lignes de { $tables }, qui dépassent un résultat ({ $rows } lignes, ou sa taille). Une partie donnerait un chiffre faux. Filtrez-les, ou agrégez-les dans une CTE qui ne lit que cette base.
files-not-portable = Il y a trop de lignes pour { $engine }. La jointure s’exécute donc dans SQLite, où `{ $part }` peut avoir un autre sens. Placez-le dans une CTE qui ne lit que la base, ou écrivez un SQL plus simple.
files-other-needs-approval = Cette partie de { $database } exige une approbation. Posez une question à part.
files-other-filtered = Seules les lignes de { $table } que vous pouvez voir sont incluses.
files-no-schedule = Cette réponse repose sur un fichier qui expire, et ne peut donc pas être planifiée.
files-no-approval = Cette réponse repose sur un fichier ou sur une seconde base, et ne peut donc pas être validée pour d’autres.
files-nothing-to-export = Il n’y a ici aucun résultat à exporter. Posez d’abord une question.
files-workbook = La réponse en classeur Excel.
files-workbook-cut = Pour tenir ici, le classeur n’a que les { $rows } premières lignes de chaque feuille.
sheet-read =
    Table { $table } : { $rows } { $rows ->
        [one] ligne
       *[other] lignes
    } et { $columns } { $columns ->
        [one] colonne
       *[other] colonnes
    }.
sheet-left-out = J’ai écarté { $parts }.
sheet-title-lines =
    { $count } { $count ->
        [one] ligne
       *[other] lignes
    } de titre
sheet-total-rows =
    { $count } { $count ->
        [one] ligne
       *[other] lignes
    } de total
sheet-footnotes =
    { $count } { $count ->
        [one] note
       *[other] notes
    } de bas de page
sheet-repeated-headers =
    { $count } { $count ->
        [one] en-tête répété
       *[other] en-têtes répétés
    }
sheet-blank-rows =
    { $count } { $count ->
        [one] ligne vide
       *[other] lignes vides
    }
sheet-hidden-sheets =
    { $count } { $count ->
        [one] feuille masquée
       *[other] feuilles masquées
    }
sheet-other-columns = { $count } autres colonnes
sheet-no-header = Faute d’en-têtes, la première ligne compte comme donnée.
sheet-assumed-header = J’ai pris la première ligne pour les en-têtes.
sheet-joined-header = J’ai réuni { $lines } lignes pour former les en-têtes.
sheet-long-rows =
    Dans { $rows } { $rows ->
        [one] ligne
       *[other] lignes
    }, des cellules dépassent le dernier en-tête et sont peut-être décalées.
sheet-lone-cells =
    J’ai gardé { $rows } { $rows ->
        [one] ligne
       *[other] lignes
    } n’ayant qu’une cellule remplie.
sheet-side-by-side = Une colonne vide la divise : ce sont peut-être des tableaux côte à côte.
sheet-total-differs = Le total du fichier n’est pas la somme de ses lignes.
sheet-unproved-totals =
    J’ai gardé { $rows } { $rows ->
        [one] ligne
       *[other] lignes
    } de total, dont les chiffres ne sont pas la somme d’autres lignes.
sheet-first-row-sums = La première ligne semble être un total : additionner toutes les lignes compte en double.
sheet-last-row-sums = J’ai gardé la dernière ligne, bien qu’elle égale la somme des autres.
sheet-read-as-empty =
    Dans { $column }, j’ai laissé de côté { $cells } { $cells ->
        [one] cellule
       *[other] cellules
    } { $lacking }.
sheet-kept-as-text =
    J’ai gardé { $column } en texte, à cause de { $cells } { $cells ->
        [one] cellule
       *[other] cellules
    } { $lacking }.
sheet-no-number = sans nombre
sheet-no-date = sans date
sheet-no-truth = sans valeur logique
sheet-mixed-units = J’ai gardé { $column } en texte, car les unités sont mêlées.
sheet-mixed-spellings = J’ai gardé { $column } en texte, car les écritures se contredisent.
sheet-two-readings = J’ai gardé { $column } en texte, car il y a deux lectures possibles.
sheet-moved-to-utc = J’ai converti les heures de { $column } en UTC.
sheet-short-years-day = J’ai lu { $column } comme jour, mois et année de 1950 à 2049.
sheet-short-years-month = J’ai lu { $column } comme mois, jour et année de 1950 à 2049.
sheet-encoding = J’ai lu le texte en { $name }.
sheet-unsaved-formulas = Les formules sans résultat enregistré sont vides ; enregistrez le fichier dans Excel pour les remplir.
sheet-ask-number = Dans la colonne { $column }, { $example } a-t-il des décimales ou des milliers ?
sheet-ask-date = Dans la colonne { $column }, { $example } commence-t-il par le jour ou par le mois ?
sheet-a-little-over = Un peu plus de { $whole }
sheet-decimal-comma = virgule décimale
sheet-decimal-point = point décimal
sheet-day-first = jour d’abord
sheet-month-first = mois d’abord
sheet-too-large = Le fichier dépasse { $most } Mo, le maximum que je peux lire.
sheet-too-many-rows = Le fichier dépasse un million de lignes, le maximum que je peux lire.
sheet-too-many-columns = Le fichier dépasse { $most } colonnes, le maximum que je peux lire.
sheet-too-many-cells = Le fichier dépasse { $most } cellules, le maximum que je peux lire.
sheet-too-many-tables = Le fichier a plus de { $most } tableaux. N’envoyez que les feuilles utiles.
sheet-unpacks-too-large = Une fois décompressé, le fichier est trop grand. N’envoyez que les lignes et colonnes utiles.
sheet-far-cell = Une feuille a une cellule en ligne { $row }, colonne { $column }, et je lis jusqu’à un million de lignes et { $most } colonnes. Si elle est égarée, supprimez-la et renvoyez le fichier.
sheet-encrypted = Le fichier est chiffré. Envoyez une copie sans mot de passe.
sheet-unsupported = Le fichier est { $what }, que je ne peux pas lire comme un tableau. Envoyez-le en CSV ou XLSX.
sheet-damaged = Le fichier est abîmé ou tronqué ({ $cause }). Enregistrez-le et renvoyez-le.
sheet-unclosed-quote = Un guillemet vers la ligne { $line } n’est pas fermé : je ne sais pas où finissent les lignes.
sheet-empty = Le fichier est vide.
sheet-is-document = un document texte ou une présentation
sheet-is-archive = une archive compressée
sheet-is-sparse-xls = un classeur XLS aux cellules trop dispersées
sheet-is-odd-parquet = du Parquet compressé en Brotli ou LZO
sheet-is-pdf = un PDF
sheet-is-image = une image
sheet-is-database = une base SQLite
sheet-is-binary = dans un format binaire
sheet-is-html = une page web (HTML)
sheet-is-xml = un document XML
sheet-is-json = un document JSON
workbook-about = À propos
workbook-result = Résultat
workbook-question = Question
workbook-answered = Date
workbook-summary = Résumé
workbook-sheet = Feuille
workbook-title = Titre
workbook-answer = Réponse
workbook-note = Note
