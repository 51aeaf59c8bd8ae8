brand_terms: [marrowfen, marrowfin]
goals: []
