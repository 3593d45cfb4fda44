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
files-no-approval = Cette réponse repose sur un fichier de cette conversation, et ne peut donc pas être validée pour d’autres.
files-nothing-to-export = Il n’y a ici aucun résultat à exporter. Posez d’abord une question.
files-workbook = La réponse en classeur Excel.
files-workbook-cut = Pour tenir ici, le classeur n’a que les { $rows } premières lignes de chaque feuille.
