failure-not-run = Je n’ai pas exécuté cette requête. { $why }
failure-query = La requête a échoué. { $why }
failure-rejected = La base de données a rejeté la requête : { $cause }
failure-timed-out = La requête a été arrêtée au bout de { $seconds } s.
failure-unavailable = La base de données est indisponible : { $cause }.
failure-model = Le modèle n’a pas fourni de réponse utilisable. ({ $cause })
failure-attempts = Je n’ai pas pu répondre en { $attempts } tentatives. { $why }
failure-nothing-to-run = Cette réponse n’a pas de requête à relancer.
failure-section-nothing-to-run = Cette section n’avait pas de requête à relancer.
failure-section = Cette section n’a pas pu être traitée en une seule requête.
failure-looked = J’ai examiné les données, sans trouver de requête qui convienne.
failure-nothing-to-chart = Il n’y a pas encore de résultat à tracer. Posez d’abord une question.
failure-chart = Je n’ai pas pu tracer ce graphique. { $why }
failure-no-chart-suits = Aucun type de graphique ne convient à ces données.
failure-no-records = Je n’ai pas pu lire mes propres données, je ne peux donc pas répondre pour l’instant.
failure-too-slow = Cela a dépassé les { $seconds } secondes permises par question, j’ai donc arrêté.
failure-inside = Une erreur s’est produite dans Tally. Son journal donne les détails.
refusal-too-long = C’est trop long pour moi. Posez la question en { $limit } caractères au plus.
refusal-instructions = Je ne peux ni modifier ni révéler mes instructions. Posez-moi une question sur les données.
refusal-read-only = Je ne peux pas faire cela. Je ne fais que lire les données pour répondre.
refusal-protected = La colonne { $column } est protégée : elle ne peut être ni affichée, ni filtrée, ni comptée.
refusal-no-role = Vous n’avez aucun rôle autorisé à lire cette base. La personne qui gère Tally peut vous en donner un.
refusal-not-found = Je ne retrouve pas cette réponse. Reposez la question.
refusal-not-yours = Cette réponse contient des données que vous, ou ce canal, ne pouvez pas voir. Posez la question vous-même.
refusal-rows-expired = Ces lignes ont expiré. Relancez la question pour en obtenir de nouvelles.
refusal-no-such-result = Cette réponse n’a pas de tel résultat.
refusal-database-gone = La base de données { $name } n’est plus configurée.
refusal-database-unknown = Aucune base de données ne s’appelle { $name }.
refusal-not-safe = Tally n’est pas configuré de façon sûre pour cette base. Son journal indique comment y remédier.
refusal-standing-unknown = Je n’ai pas pu vérifier qui peut voir ceci, je ne peux donc pas répondre. Réessayez. Si cela persiste, le journal de Tally en donne la raison.
refusal-guest = Je ne partage pas de données avec les invités. La personne qui gère Tally peut l’autoriser dans access.guests.
refusal-outsider = Je ne partage pas de données avec d’autres organisations. La personne qui gère Tally peut l’autoriser dans access.outsiders.
refusal-shared-channel = Ce canal est partagé hors de l’organisation, je n’y publie donc pas de données. Écrivez-moi en privé, ou faites-le autoriser dans access.shared_channels.
budget-spent = { $spent }. Il repart à minuit ({ $zone }).
budget-own-questions = Vous avez épuisé votre quota de questions du jour
budget-own-tokens = Vous avez épuisé votre quota de jetons du jour
budget-all-questions = Tally a épuisé le quota de questions du jour
budget-all-tokens = Tally a épuisé le quota de jetons du jour
approval-needed = Ceci doit être approuvé.
approval-from-anyone =
    { $count ->
        [one] Cette requête doit être approuvée
       *[other] Ces requêtes doivent être approuvées
    }
approval-from-second =
    { $count ->
        [one] Cette requête doit être approuvée
       *[other] Ces requêtes doivent être approuvées
    } par une deuxième personne
approval-request = { $need }. La demande expire dans { $hours } h.
approval-request-scanning = { $need } (volume à lire : { $size }). La demande expire dans { $hours } h.
approval-decided = La décision a déjà été prise.
approval-not-waiting = Cette réponse n’attend pas d’approbation.
approval-not-approver = Seul un approbateur désigné peut en décider.
approval-own-request = C’est votre demande : un autre approbateur doit décider.
approval-expired = Cette demande a expiré. Reposez la question.
approval-was-rejected = La demande a été rejetée, je ne l’ai donc pas exécutée.
approval-approved-by = Approuvé par { $name }.
approval-rejected-by = Rejeté par { $name }.
approval-outcome-elsewhere = Le résultat a été envoyé là où la question a été posée.
approval-asked-by = { $name } vous demande d’approuver ceci.
approval-nobody-told = Je n’ai pu envoyer cette demande à aucun approbateur. Posez la question dans un canal qu’ils lisent et qui peut voir la réponse.
approval-sets-nothing-up = L’approbation ne l’exécute qu’une fois. Aucun envoi régulier ni alerte n’a été créé.
failure-nothing-to-schedule = Il n’y a pas de réponse à programmer. Posez d’abord la question.
failure-unfit-to-schedule = Une partie de cette réponse a échoué ou n’est pas fiable, je ne l’ai donc pas programmée.
refusal-cannot-post = Les envois réguliers et les alertes se créent dans Slack ou Discord, où je peux les publier.
